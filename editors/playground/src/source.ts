// The editor of the project's files, and the buttons that add, remove and format one.
import { type Diagnostic as Mark, setDiagnostics } from "@codemirror/lint";
import type { EditorState } from "@codemirror/state";
import { EditorView } from "codemirror";
import { type Diagnostic, type Fix, format, type Place } from "skillguard";

import { onCompiled } from "./compilation";
import { completionIn } from "./completion";
import { current, on, update } from "./current";
import { button, byId, element, onClick, setOptions } from "./dom";
import { rangeOf, replaceText, stateFor } from "./editor";
import { isFileName, POLICY_FILE } from "./project";

const choice = byId<HTMLSelectElement>("file");
const view = new EditorView({ parent: byId("source") });

/** The files that were open earlier, each with its cursor and what can be undone. */
const earlierStates = new Map<string, EditorState>();
/** The last diagnostics, and the revision of the files that they are about. */
let checked = { diagnostics: [] as Diagnostic[], revision: 0 };

function setText(name: string, text: string): void {
  update({ files: { ...current.project.files, [name]: text } });
}

/** Underlines the open file's diagnostics. */
function showMarks(): void {
  if (checked.revision !== current.revision) return;
  const markOf = (found: Diagnostic): Mark => ({
    ...rangeOf(view.state.doc, found),
    severity: found.severity === "note" ? "info" : found.severity,
    message: found.message,
    actions: found.fixes?.map((fix) => ({ name: fix.title, apply: applying(fix) })),
  });
  const here = checked.diagnostics.filter((found) => found.file === current.project.openFile);
  view.dispatch(setDiagnostics(view.state, here.map(markOf)));
}

function showOpenFile(): void {
  const { files, openFile: name } = current.project;
  setOptions(choice, Object.keys(files), name);
  choice.value = name;
  byId<HTMLButtonElement>("remove-file").disabled = name === POLICY_FILE;
  const completion = name.endsWith(".skillguard") ? completionIn(name) : [];
  const onChange = (text: string): void => setText(name, text);
  view.setState(earlierStates.get(name) ?? stateFor(name, files[name], onChange, completion));
  showMarks();
}

function openFile(name: string): void {
  if (name === current.project.openFile) return;
  earlierStates.set(current.project.openFile, view.state);
  update({ openFile: name });
  showOpenFile();
}

function hasFile(name: string): boolean {
  return Object.hasOwn(current.project.files, name);
}

function jumpTo(place: Place): void {
  if (!hasFile(place.file)) return;
  openFile(place.file);
  const { from, to } = rangeOf(view.state.doc, place);
  const effects = EditorView.scrollIntoView(from, { y: "center" });
  view.dispatch({ selection: { anchor: from, head: to }, effects });
  view.focus();
}

/** The place as `file:line`. It leads there, unless it is in a built-in policy. */
export function placeLink(place: Place): HTMLElement {
  const label = `${place.file}:${place.line}`;
  if (!hasFile(place.file)) return element("span", "", label);
  return Object.assign(button(label, () => jumpTo(place)), { className: "place" });
}

/** A function that applies the fix, unless the files have changed by then. */
export function applying({ edits }: Fix): () => void {
  const { revision } = current;
  return () => {
    if (revision !== current.revision || !hasFile(edits[0].file)) return;
    openFile(edits[0].file);
    const changes = edits.map((edit) => ({ ...rangeOf(view.state.doc, edit), insert: edit.text }));
    view.dispatch({ changes, selection: { anchor: changes[0].from }, scrollIntoView: true });
  };
}

choice.onchange = (): void => openFile(choice.value);

onClick("add-file", () => {
  const name = prompt("Name the file, such as shared.skillguard or fixtures/state.json.")?.trim();
  if (!name) return;
  if (hasFile(name)) throw new Error(`There is already a file named "${name}".`);
  if (!isFileName(name)) {
    throw new Error(`"${name}" cannot be a file. Use a plain name that ends in .skillguard or .json.`);
  }
  setText(name, name.endsWith(".json") ? "{}\n" : "");
  openFile(name);
  view.focus();
});

onClick("remove-file", () => {
  const { files, openFile: removed } = current.project;
  if (!confirm(`Remove "${removed}"?`)) return;
  openFile(POLICY_FILE);
  earlierStates.delete(removed);
  update({ files: Object.fromEntries(Object.entries(files).filter(([name]) => name !== removed)) });
  setOptions(choice, Object.keys(current.project.files), POLICY_FILE);
});

onClick("format", async () => {
  const { files, openFile: name } = current.project;
  if (!name.endsWith(".skillguard")) return;
  const { doc } = view.state;
  const formatted = await format(files[name]);
  if (doc === view.state.doc && formatted !== files[name]) replaceText(view, formatted);
});

on("opened", () => {
  earlierStates.clear();
  if (!hasFile(current.project.openFile)) current.project.openFile = POLICY_FILE;
  showOpenFile();
});

onCompiled(({ diagnostics }) => {
  checked = { diagnostics, revision: current.revision };
  showMarks();
});
