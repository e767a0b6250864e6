// decide.mjs LOADER: decides each line of standard input through a generated loader.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL(process.argv[2]).href);
const policy = await load();
for await (const line of createInterface({ input: process.stdin })) {
  const json = policy.decideJson(line);
  assert.deepEqual(policy.decide(line), JSON.parse(json));
  console.log(json);
}
