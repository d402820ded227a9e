import { useEffect, useRef, useState } from "preact/hooks";
import { commandKey, isApple } from "../lib/platform";
import { links } from "../lib/route";
import { Icon } from "./Icon";
import { Sheet } from "./Sheet";

interface Shortcut {
  does: string;
  keys: string[];
  /** Returns false for a key that is not its own. Absent where the focused control does the work. */
  run?(event: KeyboardEvent, typing: boolean): unknown;
}

const all = (selector: string) => Array.from(document.querySelectorAll<HTMLElement>(selector));

/** For a single character, which is a shortcut only outside a field. */
function letter(key: string, act: () => void): Pick<Shortcut, "keys" | "run"> {
  const run: Shortcut["run"] = (event, typing) => isBare(event) && !typing && event.key.toUpperCase() === key && act();
  return { keys: [key], run };
}

function isBare({ altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return !altKey && !ctrlKey && !metaKey;
}

/** No key answers an approval: one that arrives while somebody types must not take their next keystroke. */
function shortcuts(help: () => void): Shortcut[] {
  return [
    {
      does: "Search sessions",
      keys: [commandKey(), "K"],
      run: ({ key, metaKey, ctrlKey }) => key === "k" && (isApple() ? metaKey : ctrlKey) && search(),
    },
    {
      does: "Previous or next session",
      keys: [isApple() ? "⌥" : "Alt", "↑ ↓"],
      run: ({ key, altKey, shiftKey }) =>
        altKey && !shiftKey && (key === "ArrowUp" || key === "ArrowDown") && step(key === "ArrowUp" ? -1 : 1),
    },
    { does: "Send", keys: ["Enter"] },
    { does: "New line", keys: ["Shift", "Enter"] },
    {
      does: "Leave a field, for the keys below",
      keys: ["Esc"],
      run: ({ key, target }, typing) => key === "Escape" && typing && (target as HTMLElement).blur(),
    },
    { does: "New session", ...letter("N", () => location.assign(links.newSession)) },
    { does: "Write a message", ...letter("M", () => all(".composer textarea")[0]?.focus()) },
    {
      does: "Go to a tab",
      keys: ["1 to 4"],
      run: (event, typing) =>
        isBare(event) && !typing && /^[1-4]$/.test(event.key) && all(".tabs > a")[Number(event.key) - 1]?.click(),
    },
    { does: "Show these shortcuts", ...letter("?", help) },
  ];
}

function search(): void {
  const focus = () => all(".search input")[0]?.focus();
  if (all(".cards, .search").length === 0) {
    window.addEventListener("hashchange", () => requestAnimationFrame(focus), { once: true });
    location.assign(links.home);
  }
  focus();
}

function step(by: 1 | -1): void {
  const cards = all("a.card");
  const current = cards.findIndex((card) => card.hasAttribute("aria-current"));
  const next = cards[current < 0 ? 0 : current + by];
  next?.click();
  next?.scrollIntoView({ block: "nearest" });
}

/** The keyboard's shortcuts, and the button that lists them. They work while it shows: on a wide screen. */
export function Shortcuts() {
  const button = useRef<HTMLButtonElement>(null);
  const [listing, setListing] = useState(false);
  const [list] = useState(() => shortcuts(() => setListing(true)));

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.defaultPrevented || event.isComposing) return;
      if (!button.current?.offsetParent || all("dialog[open]").length > 0) return;
      const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
      if (list.some(({ run }) => run && run(event, typing) !== false)) event.preventDefault();
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [list]);

  return (
    <>
      <button ref={button} type="button" class="with-keyboard" aria-haspopup="dialog" onClick={() => setListing(true)}>
        <Icon name="keyboard" />
        Keys
      </button>
      {listing && (
        <Sheet narrow title="Keyboard shortcuts" onClose={() => setListing(false)}>
          <dl class="shortcuts">
            {list.map(({ does, keys }) => (
              <div key={does}>
                <dt>{does}</dt>
                <dd>
                  {keys.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </Sheet>
      )}
    </>
  );
}
