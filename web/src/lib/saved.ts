/** Starts the keys of values that can be had again. They make way when anything else needs the room. */
export const expendable = "cache:";

/** JSON values that outlast the page. */
export class Saved {
  constructor(private readonly storage: Storage) {}

  get<T>(key: string): T | undefined {
    try {
      return JSON.parse(this.storage.getItem(key) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Reports whether the value was stored: a browser refuses when it is out of room. */
  set(key: string, value: unknown): boolean {
    try {
      this.storage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      const spare = key.startsWith(expendable) ? [] : this.keys(expendable);
      for (const key of spare) this.remove(key);
      return spare.length > 0 && this.set(key, value);
    }
  }

  /** Returns the values of all keys that start with prefix, in no particular order. */
  list<T>(prefix: string): T[] {
    return this.keys(prefix).flatMap((key) => this.get<T>(key) ?? []);
  }

  keys(prefix: string): string[] {
    const keys = Array.from({ length: this.storage.length }, (_, i) => this.storage.key(i) ?? "");
    return keys.filter((key) => key.startsWith(prefix));
  }

  remove(key: string): void {
    this.storage.removeItem(key);
  }

  clear(): void {
    this.storage.clear();
  }
}

/** Opens one of the browser's stores, unless the browser blocks site data. */
export function openSaved(name: "localStorage" | "sessionStorage"): Saved | undefined {
  try {
    return window[name] ? new Saved(window[name]) : undefined;
  } catch {
    return undefined;
  }
}
