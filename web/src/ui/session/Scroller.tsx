import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../Icon";

/** A reader this close to the end is still following it. */
const slackPx = 24;

interface Props {
  /** The id of the reader's latest message. A new one takes them to the end. */
  sent?: string;
  children: ComponentChildren;
}

/** Follows growing content for a reader at its end, and holds it still for one who has scrolled up. */
export function Scroller({ sent, children }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const keeper = useRef<PlaceKeeper>(null);
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    if (!viewport.current) return;
    keeper.current = new PlaceKeeper(viewport.current, setFollowing);
    return () => keeper.current?.stop();
  }, []);

  const seen = useRef(new Set<string>());
  useLayoutEffect(() => {
    if (!sent || seen.current.has(sent)) return;
    seen.current.add(sent);
    keeper.current?.follow();
  }, [sent]);

  return (
    <>
      <div ref={viewport} class="scroll conversation">
        <div class="column rows">{children}</div>
      </div>
      {!following && (
        <div class="floating">
          <button
            type="button"
            class="icon-button jump"
            aria-label="Jump to latest"
            onClick={() => keeper.current?.follow()}
          >
            <Icon name="down" />
          </button>
        </div>
      )}
    </>
  );
}

/** Does the work of scroll anchoring, which Safari cannot be relied on for. */
class PlaceKeeper {
  readonly #resizes = new ResizeObserver(() => this.#restore());
  #following = true;
  #lastTop = 0;
  /** The first row in view, and where in the content it was. */
  #anchor?: { row: HTMLElement; offset: number };

  constructor(
    private readonly viewport: HTMLElement,
    private readonly onChange: (following: boolean) => void,
  ) {
    viewport.onscroll = () => this.#note();
    for (const box of [viewport, ...viewport.children]) this.#resizes.observe(box);
  }

  follow(): void {
    this.#setFollowing(true);
    this.#restore();
  }

  stop(): void {
    this.#resizes.disconnect();
  }

  #note(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.viewport;
    // Content can outgrow the view between two frames, so only a move upwards means that the reader has left.
    if (scrollHeight - scrollTop - clientHeight <= slackPx) this.#setFollowing(true);
    else if (scrollTop < this.#lastTop) this.#setFollowing(false);
    this.#lastTop = scrollTop;

    if (this.#following) return;
    const rows = this.viewport.querySelectorAll<HTMLElement>(".row");
    const row = Array.from(rows).find((row) => row.offsetTop + row.offsetHeight > scrollTop);
    this.#anchor = row && { row, offset: row.offsetTop };
  }

  #restore(): void {
    if (this.#following) {
      this.viewport.scrollTop = this.viewport.scrollHeight;
    } else if (this.#anchor?.row.isConnected && this.#anchor.row.offsetTop !== this.#anchor.offset) {
      this.viewport.scrollTop += this.#anchor.row.offsetTop - this.#anchor.offset;
      this.#anchor.offset = this.#anchor.row.offsetTop;
    }
    this.#lastTop = this.viewport.scrollTop;
  }

  #setFollowing(following: boolean): void {
    this.#following = following;
    this.onChange(following);
  }
}
