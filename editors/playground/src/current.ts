// The project that is open. The parts of the page change it here, and hear of each other's changes.
import { newProject, type Project } from "./project";
import { saveProject } from "./storage";

export const current = {
  name: "",
  project: newProject({}),
  /** Counts changes to the files, so that no result is used on text that it was not made for. */
  revision: 0,
};

type Change = "opened" | "edited";
const changes = new EventTarget();

/** Calls back when another project is `opened`, or when this one's files are `edited`. */
export function on(change: Change, listener: () => void): void {
  changes.addEventListener(change, listener);
}

export function open(name: string, project: Project): void {
  Object.assign(current, { name, project, revision: current.revision + 1 });
  changes.dispatchEvent(new Event("opened"));
}

/** Changes the project, and keeps it in the browser. */
export function update(change: Partial<Project>): void {
  Object.assign(current.project, change);
  saveProject(current.name, current.project);
  if (change.files === undefined) return;
  current.revision++;
  changes.dispatchEvent(new Event("edited"));
}
