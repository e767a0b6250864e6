// The requests that were sent, and the memory that goes from each to the next.
import { current, on, update } from "./current";
import { byId, element } from "./dom";
import type { Sent } from "./project";

/** How many requests are listed. The memory still counts the earlier ones. */
const MAX_LISTED = 100;

function sentView({ request, decision }: Sent): HTMLElement {
  const verdict = element("strong", decision.verdict, decision.verdict);
  const ids = decision.failed.map((failure) => failure.id).join(", ");
  const summary = ` ${decision.action ?? "an event"}${ids && `: ${ids}`}`;
  const details = element(
    "details",
    "",
    element("summary", "", verdict, summary),
    ...decision.failed.map((failure) => element("p", "", `${failure.id}: ${failure.reason}`)),
    element("pre", "", request),
  );
  return element("li", "", details);
}

function showHistory(): void {
  const { history, memory } = current.project;
  const panel = byId("history");
  if (history.length === 0) {
    const hint = "Nothing was sent yet. Send carries phases and limits on to the next request.";
    return panel.replaceChildren(element("p", "help", hint));
  }
  panel.replaceChildren(element("ol", "", ...history.map(sentView)));
  if (memory !== undefined) {
    panel.append(element("p", "help", "Memory: ", element("code", "", JSON.stringify(memory))));
  }
  panel.scrollTop = panel.scrollHeight;
}

/** Adds a request to the history. Only an allowed one changes the memory. */
export function record(sent: Sent): void {
  const { history, memory } = current.project;
  const next = sent.decision.verdict === "allow" ? sent.decision.memory : undefined;
  update({ history: [...history, sent].slice(-MAX_LISTED), memory: next ?? memory });
  showHistory();
}

export function resetHistory(): void {
  update({ history: [], memory: undefined });
  showHistory();
}

on("opened", showHistory);
