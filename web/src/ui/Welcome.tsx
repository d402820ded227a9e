import type { ComponentChildren } from "preact";

/** A whole screen for someone who is not in yet. */
export function Welcome({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="welcome">
      <div>
        <img src="/icon.svg" alt="Tailgate" width={56} height={56} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
