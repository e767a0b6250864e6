// Keeps the grammar and its highlight query in step with the real parser.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";

import { attempt, codeBlocks, read, repository, run, scratchFolder } from "./support.js";

const grammarFolder = join(repository, "editors/tree-sitter");
const scratch = scratchFolder();
const library = join(scratch, "skillguard.so");
const policyFile = join(scratch, "policy.skillguard");
const inGrammarFolder = { cwd: grammarFolder, env: { ...process.env, XDG_CACHE_HOME: scratch } };
const withParser = ["--lib-path", library, "--lang-name", "skillguard"];

run("tree-sitter", ["build", "--output", library], inGrammarFolder);

/** The one tracked policy that the real parser refuses. */
const MALFORMED_POLICY = "compiler/core/tests/diagnostics/syntax.skillguard";

const lexerKeywords = [...read("grammar/src/lexer.rs").matchAll(/#\[token\("([a-z_]+)"/g)].map((match) => match[1]);
const keywords = [...new Set([...lexerKeywords, "assert", "never", "after", "before", "when"])];

const trackedFiles = (pattern) => run("git", ["ls-files", "-z", pattern], { cwd: repository }).split("\0").slice(0, -1);

/** The syntax tree of `source` on one line, and whether it has an ERROR or a MISSING node. */
function parse(source) {
  writeFileSync(policyFile, source);
  const { status, stdout, stderr } = attempt("tree-sitter", ["parse", ...withParser, policyFile], inGrammarFolder);
  assert.match(stdout, /^\((policy|ERROR) /, stderr);
  const tree = stdout.replaceAll(/ \[\d+, \d+\] - \[\d+, \d+\]/g, "").replaceAll(/\s+/g, " ");
  return { tree, hasError: status !== 0, summary: stdout.trimEnd().split("\n").at(-1) };
}

function assertParses(source, name = source) {
  const { hasError, summary } = parse(source);
  assert.ok(!hasError, `${name} does not parse: ${summary}`);
}

/** The pieces of `source` that the highlight query captures, each with the capture that an editor would show. */
function highlight(source) {
  assertParses(source);
  const output = run("tree-sitter", ["query", ...withParser, "--captures", "queries/highlights.scm", policyFile], inGrammarFolder);
  const line = /pattern: +(\d+), capture: \d+ - ([\w.]+), start: \((\d+), (\d+)\), .*?text: `(.*)`/g;
  const captures = [...output.matchAll(line)].map(([, pattern, capture, row, column, text]) => ({
    pattern: Number(pattern),
    row: Number(row),
    column: Number(column),
    capture,
    text,
  }));
  // At each position, the last pattern wins.
  captures.sort((a, b) => a.pattern - b.pattern);
  return [...new Map(captures.map((piece) => [`${piece.row}:${piece.column}`, piece])).values()];
}

test("src/ is what grammar.js generates", () => {
  const fresh = scratchFolder();
  run("tree-sitter", ["generate", "--output", fresh], inGrammarFolder);
  const version = run("tree-sitter", ["--version"]).trim();
  const files = readdirSync(fresh, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  assert.ok(files.some((file) => file.name === "parser.c"));
  for (const file of files) {
    const path = relative(fresh, join(file.parentPath, file.name));
    const isCurrent = read(`editors/tree-sitter/src/${path}`) === readFileSync(join(fresh, path), "utf8");
    assert.ok(isCurrent, `${version} generates another src/${path}; run \`npm run generate\` with the version in .ci/run`);
  }
});

test("every tracked policy parses", () => {
  const paths = trackedFiles("*.skillguard").filter((path) => path !== MALFORMED_POLICY);
  assert.ok(paths.length > 40);
  for (const path of paths) assertParses(read(path), path);
});

test("every policy in the manual parses", () => {
  const blocks = trackedFiles("*.md").flatMap((path) =>
    codeBlocks(read(path), "skillguard").map((block) => ({ path, ...block })),
  );
  assert.ok(blocks.length > 25);
  for (const { path, line, code } of blocks) assertParses(code, `the block at ${path}:${line}`);
});

test("malformed policies do not parse", () => {
  const sources = [
    read(MALFORMED_POLICY),
    'action "a" {',
    'assert "a" { }',
    'assert "a" { never "b" after "c" before "d" }',
    'assert "a" { never "b" when }',
    'action "a" { never "b" }',
  ];
  for (const source of sources) assert.ok(parse(source).hasError, `${source} parses`);
});

test("an assertion takes each form of `never`", () => {
  assertParses(`assert "all forms" {
    never "a"
    never "a" when args.n > 1 and state.mode == "away"
    never "a" after "b"
    never "a" before "b" when when == after
    never "a" after "b" when never exists
  }`);
});

test("`on success` belongs to a move, and any other `on` starts a statement", () => {
  assert.doesNotMatch(parse('action "a" { from x -> y on success }').tree, /\(on /);
  assert.match(parse('action "a" { from x -> y on command }').tree, /\(on /);
});

test("each keyword of the real lexer is in the grammar and in the highlight query", () => {
  assert.ok(lexerKeywords.length > 50);
  const grammar = read("editors/tree-sitter/src/grammar.json");
  const query = read("editors/tree-sitter/queries/highlights.scm");
  const capturedAsConstants = ["true", "false", "null"];
  for (const keyword of keywords) {
    assert.ok(grammar.includes(`"value": "${keyword}"`), `the grammar lacks \`${keyword}\``);
    assert.ok(query.includes(`"${keyword}"`) || capturedAsConstants.includes(keyword), `the query lacks \`${keyword}\``);
  }
});

/** Checks that each of `words` parses in place of the `%` in `template`, and gets the capture `expected`. */
function assertNames(template, words, expected) {
  const pieces = highlight(words.map((word) => template.replace("%", word)).join("\n"));
  for (const [row, word] of words.entries()) {
    const piece = pieces.find((piece) => piece.row === row && piece.column === template.indexOf("%"));
    assert.match(`${piece?.capture}`, expected, `\`${word}\` in \`${template}\` is captured as ${piece?.capture}`);
  }
}

test("every keyword may be a field, an argument, a label or a phase", () => {
  assertNames('action "a" { require state.% == 1 }', keywords, /member/);
  assertNames('action "a" { require %.x == 1 }', keywords, /^variable/);
  assertNames('action "a" { args { %: string } }', keywords, /member/);
  assertNames('action "a" { args { x: string, %?: string } }', keywords, /member/);
  assertNames('test "t" { send "a" with { %: 1 } }', keywords, /member/);
  assertNames('test "t" { set args.x = %.y }', keywords, /^variable/);
  assertNames('action "a" { require %: args.x == 1 }', keywords, /label/);
  assertNames('action "a" { limit %: 1 per 1h }', keywords, /label/);
  assertNames('deny %: command "x"', keywords, /label/);
  assertNames('import "std/git" except x, %', keywords, /label/);
  assertNames("phases x, %", keywords, /constant/);
  assertNames('action "a" { from x -> % on success }', keywords, /constant/);
  assertNames('action "a" { use % }', keywords, /function/);
});

test("most keywords may name a constant", () => {
  const words = keywords.filter((word) => !["action", "all", "absent", "true", "false", "null"].includes(word));
  assertNames("let % = 1", words, /constant/);
  assertNames('action "a" { require % == 1 }', words, /^variable/);
  assertNames('action "a" { require args.x == % deny args.y exists }', words, /^variable/);
});

test("the highlight query captures each kind of token", () => {
  const pieces = highlight(`// a comment
    guard recent(window) { require fresh: state.seen fresher_than 30s }
    action "http://not.a/comment" {
      effect payment
      args { to: url }
      deny len(args.to) > 1.5 or state.on == true or state.x == null else replan
      waive missing-lease
    }
    assert "safe" { never "a" before "b" when state.x exists }`);
  const expected = {
    comment: ["// a comment"],
    string: ['"http://not.a/comment"'],
    keyword: ["guard", "action", "require", "replan", "assert", "never", "before", "when"],
    "keyword.operator": ["fresher_than", "or"],
    operator: ["==", ">"],
    "constant.numeric": ["30s", "1.5"],
    "constant.builtin": ["null", "payment", "missing-lease"],
    "constant.builtin.boolean": ["true"],
    function: ["recent"],
    "function.builtin": ["len"],
    label: ["fresh"],
    "type.builtin": ["url"],
    "variable.builtin": ["state"],
    "variable.parameter": ["window"],
    "variable.other.member": ["seen", "on", "to"],
    "punctuation.bracket": ["{"],
  };
  for (const [capture, texts] of Object.entries(expected)) {
    for (const text of texts) {
      assert.equal(pieces.find((piece) => piece.text === text)?.capture, capture, `the capture of \`${text}\``);
    }
  }
});
