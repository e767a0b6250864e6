import { withCompiler } from "./instance.js";
import { thisMachine, type Disk } from "./machine.js";
import type { CallOptions, GuardDecision, GuardOptions, GuardedPolicy, JsonInput } from "./guard-types.js";

/** A tool call as the compiler is asked about it. */
type Question = { tool: string; input: string } & Record<string, unknown>;
type Answer = "needs_state" | { decided: Omit<GuardDecision, "tool" | "input"> };

/** Text is passed on as it is, so that a repeated key in it is still seen. */
function jsonOf(value: JsonInput): string {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return new TextDecoder("utf-8", { fatal: true }).decode(value);
  return JSON.stringify(plain("the input or the state", value), refuseCollections);
}

/** `JSON.stringify` would make `{}` of a `Map` or a `Set` inside a value too. */
function refuseCollections(key: string, value: unknown): unknown {
  if (value instanceof Map || value instanceof Set) throw new TypeError(`\`${key}\` must be a plain object or an array`);
  return value;
}

/** `JSON.stringify` would make `{}` of a `Map` or a promise, and no rule would see what is in it. */
function plain<T>(what: string, value: T): T {
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]") throw new TypeError(`${what} must be a plain object, and is ${kind}`);
  return value;
}

/** A misspelt option would be passed over, and could leave a tool unguarded. */
function withOnly<T extends object>(names: (keyof T)[], options: T): T {
  const stray = Object.keys(plain("the options", options)).find((name) => !names.includes(name as keyof T));
  if (stray !== undefined) throw new TypeError(`there is no option \`${stray}\`; there are ${names.join(", ")}`);
  return options;
}

function described(error: unknown): string {
  return error instanceof Error || typeof error === "string" ? String(error) : "something was thrown";
}

/** The denial of a call that could not be judged. */
function refusal(tool: string, error: unknown): GuardDecision {
  const reason = `the call cannot be judged: ${described(error)}`;
  return {
    verdict: "deny",
    tool,
    input: "",
    failed: [{ skill: "", action: "", id: "request", reason, verdict: "deny" }],
    message: `Skillguard has not allowed this call.\n${reason}`,
    open_holes: [],
    task: null,
  };
}

/** Judges tool calls as `skillc hook` does, and keeps the memory of their policies. */
export class Guard {
  /** The first two arguments of each step. */
  readonly #setup: [policies: string, settings: string];
  readonly #disk: Disk;
  readonly #options: GuardOptions;
  /** The call behind each `confirm`, with the failures that were shown. */
  readonly #confirmable = new WeakMap<GuardDecision, Question>();
  /** Its allowed decisions that wait for `report`. */
  readonly #awaited = new WeakSet<GuardDecision>();
  #memory: string | undefined;

  private constructor(setup: [string, string], disk: Disk, options: GuardOptions) {
    this.#setup = setup;
    this.#disk = disk;
    this.#options = options;
    this.#memory = options.memory;
  }

  /** Rejects if a policy or the memory cannot be used. */
  static async create(policies: GuardedPolicy | GuardedPolicy[], options: GuardOptions = {}): Promise<Guard> {
    withOnly(["tools", "state", "holes", "ask", "sender", "cwd", "memory"], options);
    if (typeof (options.memory ?? "") !== "string") throw new TypeError("`memory` must be the text that `guard.memory` gave");
    const { disk, resolve, home, temporary, environment } = await thisMachine();
    const cwd = resolve(options.cwd ?? ".");
    const placed = [policies].flat().map((policy) => {
      if (typeof policy?.bundle !== "string") throw new TypeError("a guard needs a compiled policy, or `{ bundle }` with the text of a policy.json");
      return [policy.bundle, resolve(policy.folder ?? cwd)];
    });
    const tools = plain("`tools`", options.tools ?? {});
    const settings = { sender: options.sender ?? "agent", tools, environment, cwd, home, temporary };
    const guard = new Guard([JSON.stringify(placed), JSON.stringify(settings)], disk, options);
    await guard.#step(() => "start");
    return guard;
  }

  /** All that it remembers: phases, limits, leases and downloads. Store it to outlast this process. */
  get memory(): string {
    return this.#memory as string;
  }

  /** Judges a call that is about to be made. An allowed call is counted, so make it. It never rejects. */
  async check(tool: string, input: JsonInput, options: CallOptions = {}): Promise<GuardDecision> {
    const { holes, ask } = this.#options;
    try {
      const question = { ...withOnly(["session", "cwd"], options), tool, input: jsonOf(input) };
      let decision = await this.#decide(question);
      if (decision.open_holes.length > 0 && holes !== undefined) {
        decision = await this.#decide({ ...question, holes: await holes(decision) });
      }
      const hasYes = decision.verdict === "confirm" && (await ask?.(decision)) === true;
      return hasYes ? await this.confirm(decision) : decision;
    } catch (error) {
      return refusal(tool, error);
    }
  }

  /**
   * Judges a call again, on fresh state, now that a person has said yes to its failures. The result may
   * still be a refusal: other calls may have used up a limit meanwhile.
   */
  async confirm(decision: GuardDecision): Promise<GuardDecision> {
    const question = this.#confirmable.get(decision);
    if (question === undefined) throw new TypeError("only a `confirm` that this guard has given can be confirmed, and only once");
    this.#confirmable.delete(decision);
    return this.#decide(question).catch((error: unknown) => refusal(question.tool, error));
  }

  /** Tells how an allowed call has ended. A move `on success` is made only then. */
  async report(decision: GuardDecision, { succeeded }: { succeeded: boolean }): Promise<void> {
    if (typeof succeeded !== "boolean") throw new TypeError("`report` needs `{ succeeded: true }` or `{ succeeded: false }`");
    if (this.#awaited.delete(decision)) await this.#step((clock) => ({ report: { task: decision.task, succeeded, ...clock } }));
  }

  /** Grants the sender a lease from the `operator`, for `ACTION` or `SKILL/ACTION`. */
  async grant(action: string, options: { seconds: number; uses?: number }): Promise<void> {
    const { seconds, uses } = withOnly(["seconds", "uses"], options);
    if (uses !== undefined && !Number.isInteger(uses)) throw new TypeError("`uses` must be a whole number");
    await this.#step((clock) => ({ grant: { action, seconds, uses, ...clock } }));
  }

  /** Ends the lease for an action. */
  async revoke(action: string): Promise<void> {
    await this.#step(() => ({ revoke: { action } }));
  }

  async #decide(question: Question): Promise<GuardDecision> {
    let answer = await this.#step((clock) => ({ check: { ...question, ...clock } }));
    while (answer === "needs_state") {
      const state = await this.#readState();
      answer = await this.#step((clock) => ({ check: { ...question, state, ...clock } }));
    }
    const decision = { ...answer.decided, tool: question.tool, input: question.input };
    if (decision.task !== null) this.#awaited.add(decision);
    if (decision.verdict === "confirm") {
      this.#confirmable.set(decision, { ...question, approved: structuredClone(decision.failed) });
    }
    return decision;
  }

  async #readState(): Promise<{ json: string } | { error: string }> {
    const { state } = this.#options;
    try {
      return { json: state === undefined ? "{}" : jsonOf(await state()) };
    } catch (error) {
      return { error: described(error) };
    }
  }

  /** Nothing is awaited between reading the memory and storing the next one, so no other step comes between. */
  #step(stepAt: (clock: { now: number; utc_offset: number }) => unknown): Promise<Answer> {
    return withCompiler((compiler) => {
      const step = stepAt({ now: Date.now() / 1000, utc_offset: -60 * new Date().getTimezoneOffset() });
      const output = JSON.parse(compiler.guard_step(...this.#setup, JSON.stringify(step), this.#memory, this.#disk));
      this.#memory = output.memory;
      return output.answer;
    });
  }
}
