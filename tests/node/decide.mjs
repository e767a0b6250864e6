// decide.mjs LOADER: decides each line of standard input through a generated loader.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL(process.argv[2]).href);
const policy = await load();
for await (const line of createInterface({ input: process.stdin })) console.log(policy.decideJson(line));
