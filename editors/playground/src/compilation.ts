// Compiles the open project as it is typed.
import {
  compile,
  type CompiledPolicy,
  type Diagnostic,
  inspect,
  type Inspection,
  type Sample,
  samples,
} from "skillguard";

import { current, on } from "./current";
import { messageOf } from "./dom";
import type { Texts } from "./project";

/** How long typing must pause before the policy is compiled again. */
const PAUSE_MS = 120;

/** A policy that has a meaning. It may still have failed a proof. */
export interface Runnable {
  policy: CompiledPolicy;
  inspection: Inspection;
  samples: Sample[];
}

export interface Compilation {
  diagnostics: Diagnostic[];
  runnable?: Runnable;
  /** Why the compiler itself could not run. */
  failure?: string;
}

const listeners: ((compilation: Compilation) => void)[] = [];

/** Calls back with each compilation of the files as they stand. */
export function onCompiled(listener: (compilation: Compilation) => void): void {
  listeners.push(listener);
}

async function compileFiles(files: Texts): Promise<Compilation> {
  try {
    const { policy, diagnostics } = await compile(files, { unproved: true });
    if (policy === null) return { diagnostics };
    const runnable = { policy, inspection: await inspect(policy), samples: await samples(files) };
    return { diagnostics, runnable };
  } catch (error) {
    return { diagnostics: [], failure: messageOf(error) };
  }
}

function compileAfter(pause: number): void {
  const { revision } = current;
  setTimeout(async () => {
    if (revision !== current.revision) return;
    const compilation = await compileFiles(current.project.files);
    if (revision !== current.revision) return;
    for (const listener of listeners) listener(compilation);
  }, pause);
}

on("opened", () => compileAfter(0));
on("edited", () => compileAfter(PAUSE_MS));
