// The playground: compiles the policy as it is typed, and decides the request beside it.
import { setDiagnostics } from "@codemirror/lint";
import { EditorView } from "codemirror";
import {
  compile,
  type CompiledPolicy,
  type Diagnostic,
  type Fix,
  format,
  inspect,
  type Inspection,
} from "skillguard";

import { byId, element, setOptions } from "./dom";
import { rangeOf, replaceText, stateFor } from "./editor";
import { decisionView, findingView } from "./results";

declare const EXAMPLES: Record<string, Record<string, string>>;

const POLICY = "policy.skillguard";
const NO_SAMPLE = "Pick a sample request";
/** How long typing must pause before the policy is compiled again. */
const PAUSE_MS = 120;

const examples = byId<HTMLSelectElement>("example");
const fileNames = byId<HTMLSelectElement>("file");
const cases = byId<HTMLSelectElement>("case");
const outputs = byId<HTMLSelectElement>("output");
const source = new EditorView({ parent: byId("source") });
const request = new EditorView({ parent: byId("request") });
const emitted = new EditorView({ parent: byId("emitted") });

let files: Record<string, string> = {};
/** Counts edits, so that neither a result nor a fix is used on text that it was not made for. */
let revision = 0;
let compiled: { policy: CompiledPolicy; inspection: Inspection; builds: boolean } | undefined;

function caseName({ rule, clause }: Inspection["cases"][number]): string {
  return `${rule}: ${clause === null ? "passes" : `only ${clause} stops it`}`;
}

function decide(): void {
  const decision =
    compiled &&
    decisionView(compiled.policy.decide(request.state.doc.toString()), compiled.inspection);
  byId("decision").replaceChildren(
    ...(decision ?? ["The policy does not compile, so nothing is allowed."]),
  );
}

/** Shows either the request with its decision, or the emitted files. */
function showPane(isRequest: boolean): void {
  for (const part of [byId("request"), cases, byId("decision")]) part.hidden = !isRequest;
  for (const part of [byId("emitted"), outputs]) part.hidden = isRequest;
  byId("show-request").ariaPressed = String(isRequest);
  byId("show-outputs").ariaPressed = String(!isRequest);
}

function send(text: string): void {
  showPane(true);
  replaceText(request, text);
}

function sendCase(): void {
  const chosen = compiled?.inspection.cases.find((sample) => caseName(sample) === cases.value);
  if (chosen) send(JSON.stringify(chosen.request, null, 2));
}

function showOutput(): void {
  const text = compiled?.builds
    ? compiled.inspection.outputs[outputs.value]
    : "// Nothing is emitted while there is an error.";
  emitted.setState(stateFor(outputs.value, text ?? ""));
}

function openFile(name: string): void {
  fileNames.value = name;
  source.setState(
    stateFor(name, files[name], (text) => {
      files[name] = text;
      const edit = ++revision;
      setTimeout(() => edit === revision && void refresh(), PAUSE_MS);
    }),
  );
}

function showFindings(diagnostics: Diagnostic[]): void {
  const checked = revision;
  const apply = ({ edits }: Fix): void => {
    if (checked !== revision) return;
    if (edits[0].file !== fileNames.value) openFile(edits[0].file);
    const changes = edits.map((edit) => ({
      ...rangeOf(source.state.doc, edit),
      insert: edit.text,
    }));
    source.dispatch({ changes, selection: { anchor: changes[0].from }, scrollIntoView: true });
  };
  const tryOut = (text: string): void => {
    cases.value = NO_SAMPLE;
    send(text);
    byId("decision").scrollIntoView({ block: "nearest" });
  };
  const marks = diagnostics
    .filter((found) => found.file === fileNames.value)
    .map((found) => ({
      ...rangeOf(source.state.doc, found),
      severity: found.severity === "note" ? ("info" as const) : found.severity,
      message: found.message,
      actions: found.fixes?.map((fix) => ({ name: fix.title, apply: () => apply(fix) })),
    }));
  source.dispatch(setDiagnostics(source.state, marks));
  const views = diagnostics.map((found) => findingView(found, apply, tryOut));
  byId("findings").replaceChildren(
    ...(views.length > 0 ? views : [element("strong", "allow", "No findings.")]),
  );
}

function report(error: unknown): void {
  byId("findings").prepend(
    element("p", "error", error instanceof Error ? error.message : String(error)),
  );
}

/** Compiles the files, and updates everything that is shown from them. */
async function refresh(): Promise<void> {
  const started = revision;
  try {
    const { policy, diagnostics } = await compile(files, { unproved: true });
    const inspection = policy && (await inspect(policy));
    if (started !== revision) return;
    const builds = diagnostics.every((found) => found.severity !== "error");
    compiled = policy && inspection ? { policy, inspection, builds } : undefined;
    showFindings(diagnostics);
  } catch (error) {
    compiled = undefined;
    report(error);
  }
  if (compiled) {
    setOptions(cases, [NO_SAMPLE, ...compiled.inspection.cases.map(caseName)], NO_SAMPLE);
    setOptions(
      outputs,
      Object.keys(compiled.inspection.outputs).filter((path) => !path.includes("/engine/")),
      "policy.json",
    );
  }
  showOutput();
  decide();
}

async function openExample(): Promise<void> {
  files = { ...EXAMPLES[examples.value] };
  revision++;
  setOptions(fileNames, Object.keys(files), POLICY);
  openFile(POLICY);
  await refresh();
  cases.selectedIndex = 1;
  sendCase();
}

async function formatFile(): Promise<void> {
  const name = fileNames.value;
  const started = revision;
  const formatted = name.endsWith(".skillguard") ? await format(files[name]) : files[name];
  if (started === revision && formatted !== files[name]) replaceText(source, formatted);
}

request.setState(stateFor("request.json", "", decide));
setOptions(examples, Object.keys(EXAMPLES), "front-door");
examples.onchange = openExample;
fileNames.onchange = (): Promise<void> => {
  openFile(fileNames.value);
  return refresh();
};
cases.onchange = sendCase;
outputs.onchange = showOutput;
byId("format").onclick = (): Promise<void> => formatFile().catch(report);
byId("show-request").onclick = (): void => showPane(true);
byId("show-outputs").onclick = (): void => showPane(false);
await openExample();
