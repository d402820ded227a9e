/** A sentence from the relay or a desktop, in which `backticks` mark a command. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 === 0 ? part : <code>{part}</code>))}</>;
}
