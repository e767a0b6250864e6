// playground.mjs FOLDER PREFIX [TOPIC..]: serves the playground in FOLDER, and runs the tests in playground/
// on it. The name of each picture that they leave starts with PREFIX.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { addressOf } from "./browser.mjs";

const [folder, prefix, ...topics] = process.argv.slice(2);
const tests = fileURLToPath(new URL("playground/", import.meta.url));
const all = readdirSync(tests).filter((name) => name.endsWith(".test.mjs"));
const files = topics.length > 0 ? topics.map((topic) => `${topic}.test.mjs`) : all;

const server = spawn("node", ["build.mjs", "--serve"], { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
try {
  const env = { ...process.env, PLAYGROUND_ADDRESS: await addressOf(server), PLAYGROUND_PICTURES: prefix };
  const options = ["--test", "--test-concurrency=1", "--test-reporter=spec"];
  const runner = spawn("node", [...options, ...files.map((file) => tests + file)], { env, stdio: "inherit" });
  const [code] = await once(runner, "exit");
  process.exitCode = code ?? 1;
} finally {
  server.removeAllListeners("exit").kill();
}
