import { commandKey } from "../../lib/platform";
import { Icon } from "../Icon";

export function Search({ query, onInput }: { query: string; onInput(query: string): void }) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") onInput("");
    if (event.key === "Enter" && query) document.querySelector<HTMLElement>("a.card")?.click();
  };
  return (
    <div class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search sessions"
        placeholder="Search"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        value={query}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {query ? (
        <button type="button" class="icon-button" aria-label="Clear search" onClick={() => onInput("")}>
          <Icon name="close" />
        </button>
      ) : (
        <kbd class="with-keyboard">{commandKey()} K</kbd>
      )}
    </div>
  );
}
