// sandbox.mjs SRT: what `skillc sandbox` adds to a command, beside Anthropic's sandbox runtime.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import { milliseconds, percentile, releaseBuild, scratchFolder } from "./support.mjs";

const srt = resolve(process.argv[2]);
const home = scratchFolder();
// A file that a linker has just written loads slower than an installed one.
const skillc = join(home, "skillc");
copyFileSync(releaseBuild(), skillc);

function write(name, text = "") {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), text);
}
write("private/key");
write("small/.env");
write("large/.env");
for (let n = 0; n < 200; n++) write(`notes/${n}`);
for (let n = 0; n < 20_000; n++) write(`large/src/${n % 100}/${n}.js`);

function options(project, guard) {
  const env = { PATH: process.env.PATH, HOME: home, SKILLGUARD_HOME: join(home, guard) };
  return { cwd: join(home, project), env, stdio: "ignore" };
}

function median([program, ...words], given) {
  const run = () => execFileSync(program, words, given);
  return percentile(Array.from({ length: 31 }, () => milliseconds(run)), 50).toFixed(1);
}

const FILES = 'deny reads "~/private/**"  deny writes "**" except "$PROJECT/**"';
const cases = [
  ["rules on files", FILES, "small"],
  ["and on hosts", `${FILES}  deny fetches "*"`, "small"],
  ["a wildcard, among 20,000 files", `${FILES}  deny reads "**/.env"`, "large"],
  ["200 files that may not be deleted", 'deny deletes "~/notes/**"', "small"],
];
const rows = { "no sandbox": median(["true"], options("small", "none")) };
for (const [number, [name, rules, project]] of cases.entries()) {
  const given = options(project, `guard${number}`);
  write("rules/policy.skillguard", `skill "rules" ${rules}`);
  execFileSync(skillc, ["enable", join(home, "rules"), "--host", "none"], given);
  rows[name] = median([skillc, "sandbox", "--", "true"], given);
}

const filesystem = { denyRead: ["~/private"], allowWrite: ["."], denyWrite: [] };
write("srt.json", JSON.stringify({ filesystem, network: { allowedDomains: [], deniedDomains: [] } }));
rows["srt, with the same rules on files and hosts"] = median([srt, "--settings", join(home, "srt.json"), "true"], options("small", "none"));
console.table(rows);
