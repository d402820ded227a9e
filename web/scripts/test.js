// Runs src/**/*.test.ts. Node 20 cannot load TypeScript, so esbuild compiles the tests first.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = mkdtempSync(join(tmpdir(), "tailgate-web-"));
try {
  await build({
    entryPoints: ["src/**/*.test.ts"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    sourcemap: "inline",
  });
  const files = readdirSync(outdir, { recursive: true })
    .filter((name) => name.endsWith(".mjs"))
    .map((name) => join(outdir, name));
  const flags = ["--enable-source-maps", "--no-warnings", "--test", "--test-reporter=spec"];
  const { status } = spawnSync(process.execPath, [...flags, ...files], { stdio: "inherit" });
  console.log(`${status === 0 ? "PASS" : "FAIL"}: web unit tests (${files.length} files)`);
  process.exitCode = status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
