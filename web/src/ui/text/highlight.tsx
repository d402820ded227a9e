// Loaded on demand: the grammars outweigh the rest of the app.
import { common, createLowlight } from "lowlight";
import type { ComponentChildren } from "preact";

const lowlight = createLowlight(common);

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

/** Returns the code as styled spans, or as it came if the language is unknown. */
export function highlight(code: string, language: string): ComponentChildren {
  return lowlight.registered(language) ? spans(lowlight.highlight(language, code).children) : code;
}

function spans(nodes: Nodes): ComponentChildren {
  return nodes.map((node) => {
    if (node.type !== "element") return node.type === "text" ? node.value : null;
    return <span class={[node.properties.className].flat().join(" ")}>{spans(node.children)}</span>;
  });
}
