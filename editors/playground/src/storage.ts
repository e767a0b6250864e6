// Keeps projects and settings in the browser. Each project has a key of its own, so that two tabs
// with different projects never write over each other.
import { notify } from "./dom";
import { areFiles, examples, isObject, newProject, type Project } from "./project";

const PREFIX = "skillguard/";
const PROJECT = "project/";

/** What the browser refused to store. It lasts until the page is closed. */
const unsaved = new Map<string, string>();

/** Nothing, if the browser forbids this page to store anything. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function read(key: string): string | undefined {
  return unsaved.get(key) ?? storage()?.getItem(PREFIX + key) ?? undefined;
}

export function write(key: string, text: string): void {
  try {
    localStorage.setItem(PREFIX + key, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
    notify("The browser's storage is full or off, so your work is not kept. Download the source.");
  }
}

/** The examples, and then the user's own projects. */
export function projectNames(): string[] {
  const stored = Object.keys(storage() ?? {})
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));
  const kept = [...stored, ...unsaved.keys()]
    .filter((key) => key.startsWith(PROJECT))
    .map((key) => key.slice(PROJECT.length));
  return [...new Set([...examples.keys(), ...kept.sort()])];
}

export function saveProject(name: string, project: Project): void {
  // An example's files are left out until they are edited, so that a newer page shows its own.
  const isUnedited = JSON.stringify(project.files) === JSON.stringify(examples.get(name));
  write(PROJECT + name, JSON.stringify(isUnedited ? { ...project, files: undefined } : project));
}

function isProject(value: Record<string, unknown>): value is Record<string, unknown> & Project {
  const isSent = (sent: unknown): boolean =>
    isObject(sent) && isObject(sent.decision) && Array.isArray(sent.decision.failed);
  return (
    areFiles(value.files) &&
    [value.openFile, value.rule, value.request].every((text) => typeof text === "string") &&
    Array.isArray(value.history) &&
    value.history.every(isSent)
  );
}

/** Nothing, if there is no such project or what was kept of it is damaged. */
export function loadProject(name: string): Project | undefined {
  const example = examples.get(name);
  const original = example && newProject(example);
  const text = read(PROJECT + name);
  if (text === undefined) return original;
  try {
    const project = { ...original, ...JSON.parse(text) };
    if (isProject(project)) return project;
  } catch {
    // Text that is not JSON is damaged too.
  }
  notify(`What the browser kept of "${name}" is damaged, and cannot be opened.`);
  return original;
}

export function deleteProject(name: string): void {
  unsaved.delete(PROJECT + name);
  storage()?.removeItem(PREFIX + PROJECT + name);
}

/** Calls back with the name of each project that another tab saves or deletes. */
export function onChangeInOtherTab(listener: (name: string) => void): void {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX + PROJECT)) listener(key.slice((PREFIX + PROJECT).length));
  });
}
