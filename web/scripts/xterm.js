// xterm.js styles itself with <style> elements and style attributes, which the page's policy forbids.
// This has it use the CSS object model, which the policy allows: see src/terminal/adopted.ts.
import { readFile } from "node:fs/promises";

const rewrites = [
  [/\.createElement\("style"\)/g, '.createElement("adopted-style")'],
  [/(\w+)\.setAttribute\("style",`\$\{\1\.getAttribute\("style"\)\|\|""\}\$\{(\w+)\};`\)/g, "$1.style.cssText+=$2"],
];

export const xtermWithinPolicy = {
  name: "xterm-within-policy",
  setup(build) {
    build.onLoad({ filter: /xterm\.mjs$/ }, async ({ path }) => {
      let contents = await readFile(path, "utf8");
      for (const [pattern, replacement] of rewrites) {
        if (contents.search(pattern) < 0)
          throw new Error(`xterm.js no longer has ${pattern}; see how it sets styles now`);
        contents = contents.replace(pattern, replacement);
      }
      return { contents };
    });
  },
};
