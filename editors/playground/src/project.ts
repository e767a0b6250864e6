// A project: a policy's files, and the requests that were tried on it.
import type { Decision } from "skillguard";

/** The text of each file, by its path. */
export type Texts = Record<string, string>;

/** A request as it was decided, with the memory that it was given. */
export interface Sent {
  request: string;
  decision: Decision;
}

export interface Project {
  files: Texts;
  /** The file in the editor. */
  openFile: string;
  /** The action or event whose samples are offered. */
  rule: string;
  /** The text in the request's editor. */
  request: string;
  /** The latest requests that were sent, the oldest first. */
  history: Sent[];
  /** What the last allowed request left, to go with the next one. */
  memory?: unknown;
}

export const POLICY_FILE = "policy.skillguard";

/** build.mjs fills this in. */
declare const EXAMPLES: Record<string, Texts>;
export const examples = new Map(Object.entries(EXAMPLES));

export function newProject(files: Texts, request = ""): Project {
  return { files: { ...files }, openFile: POLICY_FILE, rule: "", request, history: [] };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const MAX_FILE_NAME_LENGTH = 200;

/** No part of a name starts with a dot, so a downloaded file cannot land outside its folder. */
export function isFileName(name: string): boolean {
  return (
    name.length <= MAX_FILE_NAME_LENGTH &&
    /\.(skillguard|json)$/.test(name) &&
    name.split("/").every((part) => /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(part))
  );
}

/** Whether data from outside the page can be a project's files. */
export function areFiles(value: unknown): value is Texts {
  return (
    isObject(value) &&
    POLICY_FILE in value &&
    Object.entries(value).every(([name, text]) => isFileName(name) && typeof text === "string")
  );
}
