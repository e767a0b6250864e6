// node host.mjs skillguard/policy.mjs < requests.jsonl
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/** @type {{ load(): Promise<{ decideJson(request: string): string }> }} */
const { load } = await import(pathToFileURL(process.argv[2]).href);
const policy = await load();
let memory = "null";

for await (const request of createInterface({ input: process.stdin })) {
  // The request stays text, since JSON.parse would round large integers. The loader turns a trap into a denial.
  const decision = policy.decideJson(request.replace("{", () => `{"memory":${memory},`));
  memory = JSON.stringify(JSON.parse(decision).memory) ?? memory;
  console.log(decision);
}
