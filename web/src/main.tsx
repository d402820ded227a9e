import { render } from "preact";
import { fitAboveKeyboard } from "./lib/platform";
import { Root } from "./ui/Root";

render(<Root />, document.body);
fitAboveKeyboard();
