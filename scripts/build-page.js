// Bundles the live page into dist/harness/page, with the licences of what the bundle contains.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "dist/harness/page";
const bundled = ["preact", "@fontsource-variable/inter"];

await build({
  entryPoints: ["index.html", "icon.svg", "main.tsx", "style.css"].map((name) => `harness/page/${name}`),
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  assetNames: "[name]",
  target: ["chrome123", "firefox120", "safari17.5"],
  bundle: true,
  minify: true,
  format: "esm",
  outdir,
});

const licences = bundled.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync(`${outdir}/licences.txt`, licences.join("\n\n"));
