// Follows docs/editors.md in an empty home folder, and looks at a policy in the real Neovim and Helix.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { attempt, codeBlocks, read, repository, run, scratchFolder } from "./support.js";

const POLICY = 'action "pay" { require state.limit > 42 } // note\n';

/** A new user with a policy in their home folder. The result serves as the options of a process. */
function newUser() {
  const home = scratchFolder();
  const user = { cwd: home, env: { HOME: home, PATH: process.env.PATH } };
  write(user, "policy.skillguard", POLICY);
  return user;
}

function write(user, path, text) {
  const file = join(user.env.HOME, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Runs the commands in the manual's section on `editor`. */
function installGrammar(user, editor) {
  const section = read("docs/editors.md").split(`\n## ${editor}\n`)[1];
  const [{ code }] = codeBlocks(section, "sh");
  run("sh", ["-ec", code], { ...user, cwd: repository });
}

/** What Neovim prints when it opens the policy and runs `script`. */
function askNeovim(user, script) {
  write(user, ".config/nvim/init.lua", read("editors/neovim.lua"));
  write(user, "look.lua", script);
  const { stdout, stderr } = attempt("nvim", ["--headless", "-n", "policy.skillguard", "+luafile look.lua", "+qall!"], user);
  assert.doesNotMatch(stderr, /error/i);
  return stdout;
}

test("Neovim colours a policy", () => {
  const user = newUser();
  installGrammar(user, "Neovim");
  const output = askNeovim(
    user,
    `vim.treesitter.get_parser():parse()
     for _, text in ipairs({ "require", "pay", "limit", "42", "note" }) do
       local column = vim.fn.getline(1):find(text) - 1
       local captures = vim.inspect_pos(0, 0, column).treesitter
       io.write(text, " ", captures[#captures].hl_group_link, "\\n")
     end`,
  );
  assert.equal(output, "require Statement\npay String\nlimit @variable\n42 Constant\nnote Comment\n");
});

test("Neovim opens a policy when the grammar is not installed", () => {
  assert.equal(askNeovim(newUser(), "io.write(vim.bo.filetype)"), "skillguard");
});

/** All that Helix writes to its terminal when it opens the policy and is then told to quit. */
async function helixScreen(user) {
  run("hx", ["--version"], user);
  // `script` gives Helix a terminal.
  const command = "stty rows 24 cols 100 && exec hx policy.skillguard";
  const env = { ...user.env, TERM: "xterm-256color" };
  const terminal = spawn("script", ["--quiet", "--command", command, "/dev/null"], { ...user, env, timeout: 60_000 });
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (chunk) => {
    const wasDrawn = screen.includes("note");
    screen += chunk;
    if (!wasDrawn && screen.includes("note")) terminal.stdin.write(":quit!\r");
  });
  await once(terminal, "close");
  return screen;
}

test("Helix colours a policy", async () => {
  const samples = [
    { text: "require", capture: "keyword", colour: 101 },
    { text: '"pay"', capture: "string", colour: 102 },
    { text: "limit", capture: "variable.other.member", colour: 103 },
    { text: "42", capture: "constant.numeric", colour: 104 },
    { text: "// note", capture: "comment", colour: 105 },
  ];
  const theme = samples.map(({ capture, colour }) => `"${capture}" = "${colour}"\n`).join("");
  const user = newUser();
  installGrammar(user, "Helix");
  write(user, ".config/helix/languages.toml", read("editors/helix.toml"));
  write(user, ".config/helix/config.toml", 'theme = "samples"');
  write(user, ".config/helix/themes/samples.toml", `${theme}"ui.selection" = { bg = "0" }`);
  const screen = await helixScreen(user);
  for (const { text, capture, colour } of samples) {
    // The escape code `38;5;N` gives the text after it the colour N.
    const coloured = new RegExp(`38;5;${colour}[;\\d]*m${text}`);
    assert.match(screen, coloured, `\`${text}\` is not drawn as ${capture} in ${JSON.stringify(screen)}`);
  }
});
