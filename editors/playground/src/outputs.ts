// Shows the JSON and the Rust that the policy compiles to.
import { EditorView } from "codemirror";

import { onCompiled } from "./compilation";
import { byId, setOptions } from "./dom";
import { stateFor } from "./editor";

const choice = byId<HTMLSelectElement>("output");
const view = new EditorView({ parent: byId("emitted") });

let outputs: Record<string, string> = {};

function showOutput(): void {
  const text = outputs[choice.value] ?? "// Nothing is emitted while there is an error.";
  view.setState(stateFor(choice.value, text));
}

choice.onchange = showOutput;

onCompiled(({ diagnostics, runnable }) => {
  const builds = diagnostics.every((found) => found.severity !== "error");
  outputs = builds && runnable ? runnable.inspection.outputs : {};
  const paths = Object.keys(outputs).filter((path) => !path.includes("/engine/"));
  if (paths.length > 0) setOptions(choice, paths, "policy.json");
  showOutput();
});
