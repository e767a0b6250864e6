import type { Verdict } from "./policy.mjs";

/** A JSON object, or its text. Text keeps integers above 2^53 exact. */
export type JsonInput = object | string | Uint8Array;

/** A compiled policy is one. */
export interface GuardedPolicy {
  /** The text of `policy.json`. */
  readonly bundle: string;
  /** The skill's folder, from which its scripts are named. The default is the guard's `cwd`. */
  readonly folder?: string;
}

export interface GuardOptions {
  /** What the policies call each tool, as in `{ pay: "wallet/send", run: "Bash" }`. */
  tools?: Record<string, string>;
  /** Gives the facts that a policy reads at `state`. It is called for each call that needs them. */
  state?: () => JsonInput | Promise<JsonInput>;
  /** Answers the `open_holes` of a decision, by name. */
  holes?: (decision: GuardDecision) => Record<string, unknown> | Promise<Record<string, unknown>>;
  /** Puts a `confirm` to a person. Only `true` is a yes. */
  ask?: (decision: GuardDecision) => boolean | Promise<boolean>;
  /** The `envelope.sender_id` of each call. The default is `agent`. */
  sender?: string;
  /** The folder that calls run in. The default is the current one. */
  cwd?: string;
  /** The `memory` of an earlier guard, to go on from. */
  memory?: string;
}

export interface CallOptions {
  /** The conversation's id, which a policy reads at `state.host.session`. */
  session?: string;
  /** The folder that this call runs in. */
  cwd?: string;
}

/** One reason why a tool call is not allowed. */
export interface GuardFailure {
  /** It and `action` are empty if the call is refused before any policy sees it. */
  skill: string;
  action: string;
  id: string;
  reason: string;
  /** What this failure alone would lead to. */
  verdict: Verdict;
}

export interface GuardDecision {
  /** Make the call only on `allow`. */
  verdict: Verdict;
  tool: string;
  /** The tool's input, as the JSON that was judged. */
  input: string;
  failed: GuardFailure[];
  /** What to give the model in place of the tool's result. It is empty for an allowed call. */
  message: string;
  open_holes: string[];
  /** Given if a move `on success` waits for `report`. */
  task: string | null;
}
