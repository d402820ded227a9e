import { render } from "preact";
import { fitAboveKeyboard } from "./lib/platform";
import { Saved } from "./lib/saved";
import { keepUpToDate } from "./lib/updates";
import { Empty } from "./ui/Empty";
import { Root } from "./ui/Root";

function openStorage(): Saved | undefined {
  try {
    return localStorage ? new Saved(localStorage) : undefined;
  } catch {
    return undefined;
  }
}

const saved = openStorage();
render(
  saved ? (
    <Root saved={saved} />
  ) : (
    <Empty icon="alert" title="This browser blocks site data">
      <p>Tailgate keeps its pairing there. Allow site data for this address, then reload.</p>
    </Empty>
  ),
  document.body,
);
fitAboveKeyboard();
void keepUpToDate();
