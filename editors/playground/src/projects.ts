// Chooses, adds and deletes projects.
import { current, open } from "./current";
import { byId, onClick, setOptions } from "./dom";
import { examples, newProject, POLICY_FILE, type Project } from "./project";
import {
  deleteProject,
  loadProject,
  onChangeInOtherTab,
  projectNames,
  read,
  saveProject,
  write,
} from "./storage";

const FIRST_EXAMPLE = "front-door";
const BLANK_POLICY = 'skill "my-skill"\n\n';
/** The setting that names the project to open after a reload. */
const LAST_OPENED = "last-opened";

const choice = byId<HTMLSelectElement>("project");

function listProjects(): void {
  setOptions(choice, projectNames(), current.name);
  choice.value = current.name;
  byId("delete-project").textContent = examples.has(current.name) ? "Restore example" : "Delete";
}

/** Opens the first example in place of a project that cannot be loaded. */
function openNamed(name: string): void {
  const project = loadProject(name);
  if (project === undefined) return openNamed(FIRST_EXAMPLE);
  open(name, project);
  listProjects();
}

function choose(name: string): void {
  write(LAST_OPENED, name);
  openNamed(name);
}

export function openLastProject(): void {
  openNamed(read(LAST_OPENED) ?? FIRST_EXAMPLE);
}

/** Adds a project and opens it. A name that is taken gets a number, so nothing is replaced. */
export function addProject(wantedName: string, project: Project): void {
  const taken = projectNames();
  let name = wantedName;
  for (let number = 2; taken.includes(name); number++) name = `${wantedName} ${number}`;
  saveProject(name, project);
  choose(name);
}

choice.onchange = (): void => choose(choice.value);

onClick("new-project", () => {
  const name = prompt("Name the new project.", "untitled")?.trim();
  if (name) addProject(name, newProject({ [POLICY_FILE]: BLANK_POLICY }));
});

onClick("delete-project", () => {
  const { name } = current;
  const question = examples.has(name) ? `Drop your changes to "${name}"?` : `Delete "${name}"?`;
  if (!confirm(question)) return;
  deleteProject(name);
  openNamed(name);
});

// This tab would otherwise save its older text over the other's.
onChangeInOtherTab((name) => (name === current.name ? openNamed(name) : listProjects()));
