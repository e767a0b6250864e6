// Tries the limits of docs/limits.md at their value and beyond, with 2 GiB of data and 60 s. Needs GNU time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { releaseBuild, scratchFolder } from "./support.mjs";

const MIB = 1 << 20;
const times = (count, part, between = "\n") =>
  Array.from({ length: count }, (_, at) => part(at)).join(between);
const named = (count, entry) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
const nested = (depth, open, middle, close) => open.repeat(depth) + middle + close.repeat(depth);
const rule = (inside, outside = "schema state { ... }") => ({
  "policy.skillguard": `skill "s" ${outside} action "a" { effect stdout ${inside} }`,
});
const withSchema = (schema) => ({
  ...rule("require state.a exists", 'schema state "s.json"'),
  "s.json": JSON.stringify(schema),
});
const envelope = JSON.stringify({
  id: "m",
  type: "command",
  sender_id: "s",
  recipient_id: "r",
  task_id: "t",
  payload: { action: "a" },
});
const request = (state, inside = "") => ({
  ...rule(inside),
  in: `{"now":0,"envelope":${envelope},"state":${state}}`,
});
const padded = (files, name, size) => ({ ...files, [name]: files[name].padEnd(size) });
const call = (command, inside = "") => ({
  ...rule(`command "go" ${inside}`),
  in: JSON.stringify({ tool_name: "Bash", tool_input: { command }, cwd: "/" }),
});
const skill = (files) => ({ "SKILL.md": "---\nname: s\ndescription: d\n---\n", ...files });
const framed = (json) => `Content-Length: ${json.length}\r\n\r\n${json}`;
const initialize = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { capabilities: {} },
});
const CHECK = "check";
const EVAL = "eval . in";
const HOOK = "hook --host claude-code < in";
const readsAll = (said) => !said.includes("passed over");

// A name, the limit, the command, the files that have a given size, and how to tell from the output that
// they were taken, if the status does not say.
const LIMITS = [
  ["request bytes", MIB, EVAL, (n) => request("{}".padEnd(n - request("").in.length))],
  ["request nesting", 64, EVAL, (n) => request(nested(n - 1, "[", "", "]"))],
  [
    "loop bytes",
    32 * MIB,
    EVAL,
    (n) =>
      request(
        JSON.stringify({
          a: Array(64).fill(0),
          b: "x".repeat(Math.min(Math.ceil(n / 64), MIB - 999)),
        }),
        "require all x in state.a { len(state.b) > 0 }",
      ),
  ],
  [
    "digits of a term",
    27,
    EVAL,
    (n) => request(`{"a":1e${n - 1}}`, "limit sum(state.a) <= 1e26 per 1h"),
  ],
  ["command bytes", MIB, HOOK, (n) => call("ls -l;".repeat(n / 6).padEnd(n))],
  ["guarded calls", 200, HOOK, (n) => call("go;".repeat(n))],
  ["subshells", 30, HOOK, (n) => call(nested(n, "( ", "go", " )"))],
  [
    "source output",
    MIB,
    HOOK,
    (n) => ({ ...call("go", "require state.a == 1"), "../guard/s.json": '{"a":1}'.padEnd(n) }),
  ],
  ["host message", 64 * MIB, HOOK, (n) => ({ ...call("go"), in: call("go").in.padStart(n) })],
  [
    "source bytes",
    16 * MIB,
    CHECK,
    (n) => padded(rule(`\n${"// x\n".repeat(n / 5 - 99)}`), "policy.skillguard", n),
  ],
  [
    "schema bytes",
    16 * MIB,
    CHECK,
    (n) =>
      padded(
        withSchema({
          properties: { a: {}, ...named(n / 32, (at) => [`k${at}`, { type: "null" }]) },
        }),
        "s.json",
        n,
      ),
  ],
  [
    "bundle bytes",
    256 * MIB,
    "eval p.json in",
    (n) => ({
      ...request('{"a":1}'),
      "p.json": '{"action":"a","guards":[{"field":"state.a","op":"eq","value":1}]}'.padEnd(n),
    }),
  ],
  ["brackets", 24, CHECK, (n) => rule(`require ${nested(n - 1, "(", "state.a == 1", ")")}`)],
  ["keys in a path", 32, CHECK, (n) => rule(`require state${".a".repeat(n - 1)} == 1`)],
  [
    "actions",
    50_000,
    "build",
    (n) =>
      rule(
        "",
        times(n - 1, (at) => `action "a${at}" { effect payment use operator_lease(5m) }`),
      ),
  ],
  ["clauses", 2000, CHECK, (n) => rule(times(n, (at) => `require state.k${at} == 1`))],
  [
    "conditions",
    10_000,
    CHECK,
    (n) => rule(`require ${times(n, (at) => `state.k == ${at % 2}`, " or ")}`),
  ],
  [
    "guards deep",
    32,
    CHECK,
    (n) =>
      rule(
        "use g0",
        times(n, (at) => `guard g${at} { ${at + 1 < n ? `use g${at + 1}` : ""} }`),
      ),
  ],
  [
    "constants deep",
    64,
    CHECK,
    (n) =>
      rule(
        "require envelope.id == c0",
        times(n, (at) => `let c${at} = ${at + 1 < n ? `c${at + 1}` : '"x"'}`),
      ),
  ],
  [
    "imports deep",
    63,
    CHECK,
    (n) => ({
      ...rule("", 'import "0.skillguard"'),
      ...named(n, (at) => [`${at}.skillguard`, at + 1 < n ? `import "${at + 1}.skillguard"` : ""]),
    }),
  ],
  [
    "files",
    1000,
    CHECK,
    (n) => ({
      ...rule(
        "",
        times(n - 1, (at) => `import "${at}.skillguard"`),
      ),
      ...named(n - 1, (at) => [`${at}.skillguard`, ""]),
    }),
  ],
  [
    "alternatives",
    4096,
    CHECK,
    (n) =>
      withSchema({
        properties: {
          a: {
            anyOf: Array.from({ length: n }, (_, at) => ({ type: "object", required: [`k${at}`] })),
          },
        },
      }),
  ],
  [
    "references deep",
    100,
    CHECK,
    (n) =>
      withSchema({
        properties: { a: { $ref: "#/$defs/d1" } },
        $defs: named(n, (at) => [`d${at}`, at < n - 1 ? { $ref: `#/$defs/d${at + 1}` } : {}]),
      }),
  ],
  [
    "argument depth",
    10,
    `${CHECK} --deny-warnings`,
    (n) => rule(`args ${nested(n, "{ a: ", "string", " }")}`),
  ],
  ["binding bytes", 2000, CHECK, (n) => rule(`${'command "go '.padEnd(n - 1, "x")}"`)],
  [
    "config.toml bytes",
    16 * MIB,
    "status",
    (n) => ({ ...rule(""), "../guard/config.toml": "".padEnd(n) }),
    (said) => !said.includes("larger than"),
  ],
  [
    "audited files",
    2000,
    "audit",
    (n) => skill(named(n - 1, (at) => [`scripts/${at}.sh`, "true"])),
    readsAll,
  ],
  [
    "audited file bytes",
    MIB,
    "audit",
    (n) => skill({ "scripts/a.py": "x = 1\n".repeat(n / 6).padEnd(n) }),
    readsAll,
  ],
  [
    "audited calls",
    2000,
    "audit",
    (n) => skill({ "scripts/a.sh": times(n, (at) => `rm -rf /srv/${at}`) }),
    readsAll,
  ],
  [
    "audited code deep",
    150,
    "audit",
    (n) => skill({ "scripts/a.py": nested(n - 3, "[", "1", "]") }),
    readsAll,
  ],
  [
    "editor message",
    128 * MIB,
    "lsp < in",
    (n) => ({ in: framed(initialize.padEnd(n)) }),
    (said) => said.includes("capabilities"),
  ],
  [
    "MCP line",
    64 * MIB,
    "mcp -- head -c 1 < in",
    (n) => ({ ...rule(""), in: '{"jsonrpc":"2.0","method":"x"}'.padEnd(n - 1) + "\n" }),
    (said) => !said.includes("error"),
  ],
];

const skillc = releaseBuild();
const folder = scratchFolder();

/** Whether the input is taken. A crash, or running into a cap, ends the run. */
function attempt(name, command, files, isTakenBy) {
  rmSync(folder, { recursive: true });
  const options = {
    cwd: join(folder, "skill"),
    env: { ...process.env, SKILLGUARD_HOME: join(folder, "guard") },
    encoding: "utf8",
    maxBuffer: 256 * MIB,
  };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(options.cwd, file)), { recursive: true });
    writeFileSync(join(options.cwd, file), text);
  }
  const source = String.raw`printf '[[state]]\nfile = "s.json"\n' >> ../guard/config.toml`;
  if (/^(hook|mcp)/.test(command))
    assert.equal(
      spawnSync("sh", ["-c", `"$0" enable . --host none && ${source}`, skillc], options).status,
      0,
    );
  const ran = spawnSync(
    "sh",
    ["-c", `ulimit -d 2097152; command time -f '%e s, %M KiB' timeout 60 "$0" ${command}`, skillc],
    options,
  );
  assert(ran.status <= 2, `${name}: status ${ran.status}\n${ran.stderr.slice(-2000)}`);
  const isTaken =
    isTakenBy?.(ran.stdout + ran.stderr) ??
    (ran.status === 0 && (command !== HOOK || ran.stdout === ""));
  return `${isTaken ? "taken" : "refused"}, ${ran.stderr.trim().split("\n").at(-1)}`;
}

const rows = {};
for (const [name, limit, command, files, isTakenBy] of LIMITS) {
  const sizes = {
    "at the limit": limit,
    "just beyond": Math.ceil(limit * 1.02) + 1,
    "far beyond": limit * (limit < 16 * MIB ? 20 : 1.5),
  };
  rows[name] = Object.fromEntries(
    Object.entries(sizes).map(([column, size]) => [
      column,
      attempt(name, command, files(size), isTakenBy),
    ]),
  );
}
console.table(rows);
for (const [name, row] of Object.entries(rows)) {
  assert.deepEqual(
    Object.values(row).map((cell) => cell.split(",")[0]),
    ["taken", "refused", "refused"],
    name,
  );
}
