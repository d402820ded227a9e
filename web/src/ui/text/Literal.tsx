import { reveal } from "../../lib/invisible";

/** Text that a person is asked to trust, with nothing in it left unseen. */
export function Literal({ text }: { text: string }) {
  return <>{reveal(text).map((piece) => (piece.escaped ? <mark class="escaped">{piece.text}</mark> : piece.text))}</>;
}
