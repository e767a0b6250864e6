// Draws a decision, clause by clause.
import type { Decision, Failure, Inspection } from "skillguard";

import { element } from "./dom";

function row(id: string, text: string, failure: Failure | undefined): HTMLElement {
  const reason = failure ? [element("p", failure.verdict ?? "deny", failure.reason)] : [];
  const label = text.includes(id) ? [] : [element("strong", "", id), " "];
  return element("li", failure ? "failed" : "", ...label, element("code", "", text), ...reason);
}

export function decisionView(decision: Decision, inspection: Inspection): HTMLElement[] {
  const clauses = inspection.clauses.filter((clause) => clause.action === decision.action);
  const failureOf = (id: string): Failure | undefined =>
    decision.failed.find((failure) => failure.id === id);
  // A request that is refused before the clauses has not passed any of them.
  const reached = decision.failed.every((failure) =>
    clauses.some((clause) => clause.id === failure.id),
  );
  const rows = reached
    ? clauses.map((clause) => row(clause.id, clause.text, failureOf(clause.id)))
    : decision.failed.map((failure) => row(failure.id, "", failure));
  const notes = (decision.open_holes ?? []).map((hole) =>
    element("p", "help", `The hole "${hole}" needs an answer in the request's "holes".`),
  );
  if (decision.verdict === "confirm") {
    notes.push(element("p", "help", 'Add "confirmed": true to the request to approve it.'));
  }
  const ids = decision.failed.map((failure) => failure.id).join(", ");
  return [
    element("h2", decision.verdict, decision.verdict, ids && `: ${ids}`),
    element("ul", "", ...rows),
    ...notes,
  ];
}
