import type { Policy, Request, Verdict } from "./policy.mjs";

export type { Decision, Failure, Input, Policy, Request, Verdict } from "./policy.mjs";

/** A policy's source, its imports and its schemas, by path. */
export type Files = Record<string, string | Uint8Array>;

export interface Options {
  /** The file to start from. The default is `policy.skillguard`. It may also be a built-in policy, such as `std/baseline`. */
  entry?: string;
  /** Values for `param`s. A string is read as `skillc --set` reads it. */
  params?: Record<string, unknown>;
  /** Gives a policy even if the prover objects to it, to study a counterexample. Never enforce that one. */
  unproved?: boolean;
}

export interface CompiledPolicy extends Policy {
  /** The text of `policy.json`. */
  readonly bundle: string;
  /** The bytes of `policy.wasm`. */
  readonly wasm: Uint8Array;
}

export interface Compiled {
  /** Null if there is an error. */
  policy: CompiledPolicy | null;
  diagnostics: Diagnostic[];
}

/** Lines and columns count from 1, and columns count code points. */
export interface Place {
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

export interface Fix {
  title: string;
  /** It only makes the policy stricter. */
  automatic: boolean;
  edits: (Place & { text: string })[];
}

export interface Diagnostic extends Place {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  help?: string[];
  related?: (Place & { message: string })[];
  fixes?: Fix[];
  /** A request that the policy allows and should not. */
  counterexample?: Request;
  /** The same as JSON, which keeps integers above 2^53. */
  counterexample_text?: string;
  counterexample_summary?: string;
}

export type Relation = "equivalent" | "tighter" | "looser" | "incomparable" | "unknown";

export interface Difference {
  /** Only `equivalent` and `tighter` are safe. */
  relation: Relation;
  /** Requests that the new policy treats more permissively. */
  witnesses: Request[];
  changes: { subject: string; relation: Relation; details: string[]; witnesses: Request[] }[];
}

export interface Inspection {
  /** What `skillc build` writes as JSON and Rust, by path. */
  outputs: Record<string, string>;
  /** Each action's clauses, with guards and contracts written out. */
  clauses: { action: string; id: string; text: string }[];
  /** What `skillc test --generate` writes. */
  cases: { rule: string; clause: string | null; request: Request; expect: { verdict: Verdict; failed: string[] } }[];
}

/** One `test` block. */
export interface TestOutcome extends Place {
  name: string;
  /** The step that failed, and why. Null if the test passed. */
  failure: (Place & { message: string }) | null;
}

export interface TestResults {
  tests: TestOutcome[];
  /** The clauses that no test made fail. */
  never_failed: (Place & { id: string })[];
}

/** A request that meets one rule's clauses. The rule may still wait for its phase or for a person. */
export interface Sample {
  /** The action's name, or the event as in `on cancel`. */
  rule: string;
  /** The request as JSON, with no `memory` and no `confirmed`. */
  request_text: string;
}

/** As in the Language Server Protocol: both count from 0, and `character` counts UTF-16 units. */
export interface Position {
  line: number;
  character: number;
}

export interface Cursor extends Position {
  file: string;
}

/** A `CompletionItem` of the Language Server Protocol. */
export interface Completion {
  label: string;
  /** A `CompletionItemKind`. */
  kind: number;
  /** A field's type. */
  detail?: string;
  documentation?: { kind: "markdown"; value: string };
  sortText: string;
  /** What to match the typed text against, if not the label. */
  filterText?: string;
  /** 2 if `newText` is a snippet, with placeholders such as `${1:name}`. */
  insertTextFormat?: 1 | 2;
  textEdit: { range: { start: Position; end: Position }; newText: string };
}
