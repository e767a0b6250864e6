// Makes skillguard.vsix for this platform, with skillc inside. SKILLC_BINARY names one that is built already.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

/** @returns {string} the path of a new release build */
function buildSkillc() {
  const cargo = ["build", "--release", "--locked", "--bin", "skillc", "--message-format=json-render-diagnostics"];
  const messages = execFileSync("cargo", cargo, {
    cwd: "../..",
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: 1 << 28,
  });
  return messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .find((message) => message.target?.name === "skillc").executable;
}

const skillc = process.env.SKILLC_BINARY || buildSkillc();

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
copyFileSync(skillc, join("dist", basename(skillc)));
copyFileSync("../../LICENSE", "dist/LICENSE");
for (const name of ["bundle", "plain"])
  writeFileSync(`dist/${name}.schema.json`, execFileSync(skillc, ["schema", name]));

const target = `${process.platform}-${process.arch}`;
await createVSIX({
  packagePath: "skillguard.vsix",
  target,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
