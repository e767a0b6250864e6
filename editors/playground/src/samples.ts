// Offers sample requests for the chosen action or event.
import { onCompiled, type Runnable } from "./compilation";
import { current, on, update } from "./current";
import { byId, setOptions } from "./dom";
import { showRequest, startRequest } from "./request";

const PLACEHOLDER = "Load a sample…";
const ORDINARY = "an ordinary request";

const ruleChoice = byId<HTMLSelectElement>("rule");
const sampleChoice = byId<HTMLSelectElement>("sample");

/** The last policy that compiled, so that the lists stay while a line is half written. */
let runnable: Runnable | undefined;

/** The text of each sample for the chosen rule, by its name. */
function samplesOfRule(): Map<string, string> {
  const texts = new Map<string, string>();
  const ordinary = runnable?.samples.find(({ rule }) => rule === ruleChoice.value);
  if (ordinary) texts.set(ORDINARY, ordinary.request_text);
  for (const { rule, clause, request } of runnable?.inspection.cases ?? []) {
    if (rule !== ruleChoice.value || clause === null) continue;
    texts.set(`only ${clause} stops it`, JSON.stringify(request, null, 2));
  }
  return texts;
}

function listSamples(): void {
  setOptions(sampleChoice, [PLACEHOLDER, ...samplesOfRule().keys()], PLACEHOLDER);
}

function listRules(): void {
  const found = [...(runnable?.samples ?? []), ...(runnable?.inspection.cases ?? [])];
  const rules = [...new Set(found.map(({ rule }) => rule))];
  setOptions(ruleChoice, rules, rules[0]);
  ruleChoice.value = rules.includes(current.project.rule) ? current.project.rule : rules[0];
  listSamples();
}

function loadSample(name: string): void {
  const text = samplesOfRule().get(name);
  if (text !== undefined) showRequest(text);
}

ruleChoice.onchange = (): void => {
  update({ rule: ruleChoice.value });
  listSamples();
  loadSample(ORDINARY);
};

sampleChoice.onchange = (): void => {
  loadSample(sampleChoice.value);
  // The same sample can then be picked again.
  sampleChoice.value = PLACEHOLDER;
};

on("opened", () => {
  runnable = undefined;
  listRules();
});

onCompiled((compilation) => {
  runnable = compilation.runnable ?? runnable;
  listRules();
  const ordinary = samplesOfRule().get(ORDINARY);
  if (current.project.request === "" && ordinary !== undefined) startRequest(ordinary);
});
