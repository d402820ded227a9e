import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useStore } from "../hooks";
import { Icon } from "../Icon";
import { PlaceKeeper } from "./place";

const PlaceContext = createContext<PlaceKeeper | undefined>(undefined);

export function usePlace(): PlaceKeeper {
  const keeper = useContext(PlaceContext);
  if (!keeper) throw new Error("usePlace was called outside a Scroller");
  return keeper;
}

interface Props {
  /** The id of the reader's latest message. A new one takes them to the end. */
  sent?: string;
  children: ComponentChildren;
}

/** Follows growing content for a reader at its end, and holds it still for one who has scrolled up. */
export function Scroller({ sent, children }: Props) {
  const [keeper] = useState(() => new PlaceKeeper());
  const content = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (content.current ? keeper.keep(content.current) : undefined), [keeper]);

  const seen = useRef(new Set<string>());
  useLayoutEffect(() => {
    if (!sent || seen.current.has(sent)) return;
    seen.current.add(sent);
    keeper.follow();
  }, [keeper, sent]);

  return (
    <PlaceContext.Provider value={keeper}>
      <section class="scroll conversation" aria-label="Transcript" tabIndex={0}>
        <div ref={content} class="column rows">
          {children}
        </div>
      </section>
      <Jump keeper={keeper} />
    </PlaceContext.Provider>
  );
}

function Jump({ keeper }: { keeper: PlaceKeeper }) {
  if (useStore(keeper.reading) === undefined) return null;
  return (
    <div class="floating">
      <button type="button" class="icon-button jump" aria-label="Jump to latest" onClick={() => keeper.follow()}>
        <Icon name="down" />
      </button>
    </div>
  );
}
