import { read, withCompiler } from "./instance.js";
import { load as loadModule } from "./policy.mjs";
import type {
  Compiled,
  CompiledPolicy,
  Completion,
  Cursor,
  Diagnostic,
  Difference,
  Files,
  Inspection,
  Options,
  Policy,
  Sample,
  TestResults,
} from "./types.js";

export { Guard } from "./guard.js";
export type * from "./guard-types.js";
export type * from "./types.js";

const WASM_MAGIC = [0x00, 0x61, 0x73, 0x6d];

/** The encoding that the first byte of a byte-order mark announces. */
function encodingOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff) return "utf-16le";
  if (bytes[0] === 0xfe) return "utf-16be";
  return "utf-8";
}

/** A file's content as text. `name` is for the error. */
function textOf(name: string, content: string | Uint8Array): string {
  if (typeof content === "string") return content.toWellFormed();
  try {
    return new TextDecoder(encodingOf(content), { fatal: true }).decode(content);
  } catch (cause) {
    throw new TypeError(`${name} is not text: give a string, or bytes of UTF-8`, { cause });
  }
}

/** A JSON object with the same names, and each value as the string that `spell` makes of it. */
function jsonOf<T>(record: Record<string, T>, spell: (name: string, value: T) => string): string {
  const entries = Object.entries(record).map(([name, value]) => [name, spell(name, value)]);
  return JSON.stringify(Object.fromEntries(entries));
}

/** The first three arguments of each compiler function that reads source files. */
function sourceOf(files: Files, options: Options): [files: string, entry: string, params: string] {
  const params = jsonOf(options.params ?? {}, (_, value) => (typeof value === "object" ? JSON.stringify(value) : String(value)));
  return [jsonOf(files, textOf), options.entry ?? "policy.skillguard", params];
}

async function check(files: Files, options: Options): Promise<{ diagnostics: Diagnostic[]; bundle: string | null }> {
  const source = sourceOf(files, options);
  return JSON.parse(await withCompiler((compiler) => compiler.check(...source, options.unproved === true)));
}

async function fromBundle(bundle: string): Promise<CompiledPolicy> {
  const wasm = (await withCompiler((compiler) => compiler.module(bundle))) as Uint8Array<ArrayBuffer>;
  return { ...(await loadModule(wasm)), bundle, wasm };
}

/** Checks, proves and compiles a policy. Its faults are diagnostics; only a bad call rejects. */
export async function compile(files: Files, options: Options = {}): Promise<Compiled> {
  const { bundle, diagnostics } = await check(files, options);
  return { policy: bundle === null ? null : await fromBundle(bundle), diagnostics };
}

/** Loads a `policy.wasm`, a bundle or a plain Skillguard file. A string is the JSON itself, never a path. */
export async function load(source: string | object | BufferSource | URL | WebAssembly.Module): Promise<Policy> {
  if (typeof source === "string") return fromBundle(source.replace(/^\uFEFF/, ""));
  if (source instanceof WebAssembly.Module) return loadModule(source);
  if (source instanceof URL) return load(await read(source));
  if (source instanceof ArrayBuffer) return load(new Uint8Array(source));
  if (!ArrayBuffer.isView(source)) return fromBundle(JSON.stringify(source));
  const bytes = new Uint8Array(source.buffer as ArrayBuffer, source.byteOffset, source.byteLength);
  const isModule = WASM_MAGIC.every((byte, at) => bytes[at] === byte);
  return isModule ? loadModule(bytes) : fromBundle(textOf("the policy", bytes));
}

/** Rejects if the text has a syntax error. */
export function format(source: string): Promise<string> {
  return withCompiler((compiler) => compiler.format(source));
}

/** The bundle of a policy in any form. Source files are compiled, whether or not their proofs hold. */
async function bundleOf(policy: CompiledPolicy | Files | string): Promise<string> {
  if (typeof policy === "string") return policy;
  if (typeof policy.decide === "function") return (policy as CompiledPolicy).bundle;
  const { bundle, diagnostics } = await check(policy as Files, { unproved: true });
  if (bundle !== null) return bundle;
  const errors = diagnostics.filter((found) => found.severity === "error");
  const lines = errors.map((found) => `${found.file}:${found.line}: ${found.message}`);
  throw new Error(["the policy does not compile", ...lines].join("\n"));
}

/** Proves an update no looser, or shows requests that it lets through. A string is a bundle's JSON. */
export async function diff(old: CompiledPolicy | Files | string, updated: CompiledPolicy | Files | string): Promise<Difference> {
  const before = await bundleOf(old);
  const after = await bundleOf(updated);
  return JSON.parse(await withCompiler((compiler) => compiler.diff(before, after)));
}

/** What a tool needs to show a policy to a person. */
export function inspect({ bundle }: CompiledPolicy): Promise<Inspection> {
  return withCompiler((compiler) => ({
    outputs: JSON.parse(compiler.texts(bundle)),
    clauses: JSON.parse(compiler.clauses(bundle)),
    cases: JSON.parse(compiler.conformance(bundle)),
  }));
}

/** The files that `skillc build` writes, by path. */
export async function build({ bundle, wasm }: CompiledPolicy): Promise<Record<string, Uint8Array>> {
  const texts: Record<string, string> = await withCompiler((compiler) => ({
    ...JSON.parse(compiler.texts(bundle)),
    ...JSON.parse(compiler.loader(bundle)),
  }));
  const encoded = Object.entries(texts).map(([path, text]) => [path, new TextEncoder().encode(text)]);
  return { ...Object.fromEntries(encoded), "policy.wasm": wasm };
}

/** Runs the policy's `test` blocks, whether or not its proofs hold. Null if it does not compile. */
export async function runTests(files: Files, options: Options = {}): Promise<TestResults | null> {
  const source = sourceOf(files, options);
  return JSON.parse(await withCompiler((compiler) => compiler.tests(...source)));
}

/** An ordinary request for each action and event. There are none if the policy does not compile. */
export async function samples(files: Files, options: Options = {}): Promise<Sample[]> {
  const source = sourceOf(files, options);
  return JSON.parse(await withCompiler((compiler) => compiler.samples(...source)));
}

/** What the language server offers at the cursor, the likeliest first. */
export async function complete(files: Files, { file, line, character }: Cursor, options: Options = {}): Promise<Completion[]> {
  const source = sourceOf(files, options);
  return JSON.parse(await withCompiler((compiler) => compiler.complete(...source, file, line, character)));
}
