import type { Policy, Request, Verdict } from "./policy.mjs";

export type { Decision, Failure, Input, Policy, Request, Verdict } from "./policy.mjs";

/** A policy's source, its imports and its schemas, by path. */
export type Files = Record<string, string | Uint8Array>;

export interface Options {
  /** The file to start from. The default is `policy.skillguard`. */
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
