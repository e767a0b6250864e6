// Draws findings and decisions.
import type { Decision, Diagnostic, Failure, Fix, Inspection } from "skillguard";

import { button, element } from "./dom";

export function findingView(
  found: Diagnostic,
  apply: (fix: Fix) => void,
  send: (request: string) => void,
): HTMLElement {
  const { counterexample_text: request, counterexample_summary: summary } = found;
  return element(
    "div",
    "finding",
    element(
      "p",
      "",
      element("strong", found.severity, found.code),
      ` ${found.file}:${found.line}: ${found.message}`,
    ),
    ...(summary
      ? [element("p", "", `It ${summary}.`)]
      : (found.help ?? []).map((help) => element("p", "help", help))),
    ...(request ? [button("Try this counterexample", () => send(request))] : []),
    ...(found.fixes ?? []).map((fix) => button(fix.title, () => apply(fix))),
  );
}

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
  const notes = (["open_holes", "memory"] as const).filter((key) => key in decision);
  return [
    element("h2", decision.verdict, decision.verdict),
    element("ul", "", ...rows),
    ...notes.map((key) =>
      element("p", "help", `${key}: `, element("code", "", JSON.stringify(decision[key]))),
    ),
  ];
}
