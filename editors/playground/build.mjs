// Builds the page into dist/. With --serve, then serves that folder on loopback.
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";

import { context } from "esbuild";

const EXAMPLES = "../../examples";
const skills = readdirSync(EXAMPLES).filter((name) =>
  existsSync(`${EXAMPLES}/${name}/policy.skillguard`),
);
const examples = skills.map((name) => {
  const files = readdirSync(`${EXAMPLES}/${name}`, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /^[^/]+\.(skillguard|schema\.json)$|^fixtures\/.+\.json$/.test(file));
  return [
    name,
    Object.fromEntries(
      files.map((file) => [file, readFileSync(`${EXAMPLES}/${name}/${file}`, "utf8")]),
    ),
  ];
});

rmSync("dist", { recursive: true, force: true });
const bundler = await context({
  entryPoints: ["src/main.ts", "src/style.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  external: ["node:*"],
  define: { EXAMPLES: JSON.stringify(Object.fromEntries(examples)) },
});
await bundler.rebuild();
copyFileSync("src/index.html", "dist/index.html");
copyFileSync("../../compiler/js/dist/compiler_bg.wasm", "dist/compiler_bg.wasm");

if (process.argv.includes("--serve")) {
  const { port } = await bundler.serve({ servedir: "dist", host: "127.0.0.1" });
  console.log(`the playground is at http://127.0.0.1:${port}/`);
} else {
  await bundler.dispose();
}
