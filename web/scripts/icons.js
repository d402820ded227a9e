// Redraws the PNG icons from icon.svg with the Chromium on PATH. They are committed, and no part of the
// build, because their bytes differ between versions of Chromium.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const rounded = readFileSync("src/public/icon.svg", "utf8");
// iOS and Android cut their own shape out of these.
const square = rounded.replace(/ rx="\d+"/, "");
const icons = [
  ["icon-192.png", 192, rounded],
  ["icon-512.png", 512, rounded],
  ["icon-maskable-512.png", 512, square],
  ["apple-touch-icon.png", 180, square],
];

const scratch = mkdtempSync(join(tmpdir(), "tailgate-icons-"));
const page = join(scratch, "icon.html");
const flags = [
  "--headless",
  "--disable-gpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  `--user-data-dir=${join(scratch, "profile")}`,
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
for (const [name, size, svg] of icons) {
  writeFileSync(
    page,
    `<canvas id="canvas" width="${size}" height="${size}"></canvas>
     <img src="data:image/svg+xml;base64,${btoa(svg)}"
       onload="canvas.getContext('2d').drawImage(this, 0, 0, ${size}, ${size}); document.title = canvas.toDataURL()">`,
  );
  const dom = execFileSync("chromium", [...flags, "--dump-dom", pathToFileURL(page).href], { stdio: "pipe" });
  writeFileSync(`src/public/${name}`, String(dom).match(/<title>data:image\/png;base64,([^<]+)/)[1], "base64");
}
rmSync(scratch, { recursive: true });
