#!/usr/bin/env node
// The `skillc` command: it runs the native program that the package holds for this machine.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const COULD_NOT_RUN = 2;
const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function giveUp(why: string): never {
  console.error(`error: ${why}`);
  process.exit(COULD_NOT_RUN);
}

const machine = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "skillc.exe" : "skillc";
const program = fileURLToPath(new URL(`../native/${machine}/${name}`, import.meta.url));
if (!existsSync(program)) giveUp(`this package holds no skillc for ${machine}; build one from the source, with Cargo`);

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
// `skillc mcp` and `skillc gate` end on a signal, and whoever sends it knows only this process.
for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
child.on("error", (error) => giveUp(`cannot run ${program}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal === null ? code : 128 + constants.signals[signal]));
