/**
 * Returns the address that an agent's link may open, if any. Links into the app itself are left out
 * along with scripts and files: a relative one names a file on the desktop, and `#pair=` would act.
 */
export function safeLink(href: string, ownOrigin: string): string | undefined {
  try {
    const url = new URL(href);
    return ["https:", "http:", "mailto:"].includes(url.protocol) && url.origin !== ownOrigin ? url.href : undefined;
  } catch {
    return undefined;
  }
}
