// The request's editor, the decision that it would get, and Send.
import { EditorView } from "codemirror";

import { onCompiled, type Runnable } from "./compilation";
import { current, on, update } from "./current";
import { decisionView } from "./decision-view";
import { byId, element, onClick } from "./dom";
import { replaceText, stateFor } from "./editor";
import { record, resetHistory } from "./history";
import { showPane } from "./panes";
import type { Sent } from "./project";
import { faultIn, hasOwnMemory, withMemory } from "./request-text";

const view = new EditorView({ parent: byId("request") });
const sendButton = byId<HTMLButtonElement>("send");

let runnable: Runnable | undefined;

function decide({ policy }: Runnable): Sent {
  const request = withMemory(current.project.request, current.project.memory);
  return { request, decision: policy.decide(request) };
}

/** Shows what Send would give. Nothing is counted. */
function preview(): void {
  const { request } = current.project;
  const fault = faultIn(request);
  const panel = byId("decision");
  sendButton.disabled = runnable === undefined || fault !== undefined;
  if (runnable === undefined) {
    panel.replaceChildren("The policy does not compile, so nothing is allowed.");
  } else if (fault !== undefined) {
    panel.replaceChildren(element("p", "error", fault));
  } else {
    const lead = hasOwnMemory(request)
      ? "If you send this, with its own memory in place of the history's:"
      : "If you send this now:";
    const decision = decisionView(decide(runnable).decision, runnable.inspection);
    panel.replaceChildren(element("p", "help", lead), ...decision);
  }
}

/** Starts the editor anew with this text. That is no edit of the user's, so nothing is saved. */
export function startRequest(text: string): void {
  current.project.request = text;
  view.setState(
    stateFor("request.json", text, (request) => {
      update({ request });
      preview();
    }),
  );
  preview();
}

/** Puts the text in the editor, in a way that can be undone. */
export function showRequest(text: string): void {
  showPane("request");
  replaceText(view, text);
  byId("decision").scrollIntoView({ block: "nearest" });
}

onClick("send", () => {
  if (runnable) record(decide(runnable));
  preview();
});

onClick("reset", () => {
  resetHistory();
  preview();
});

on("opened", () => {
  runnable = undefined;
  startRequest(current.project.request);
  byId("decision").replaceChildren();
});

// Until the files are compiled again, Send would ask the policy as it was before the edit.
on("edited", () => (sendButton.disabled = true));

onCompiled((compilation) => {
  runnable = compilation.runnable;
  preview();
});
