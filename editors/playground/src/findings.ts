// Lists the compiler's diagnostics below the source.
import type { Diagnostic } from "skillguard";

import { onCompiled } from "./compilation";
import { on } from "./current";
import { button, byId, element } from "./dom";
import { showRequest } from "./request";
import { applying, placeLink } from "./source";

function findingView(found: Diagnostic): HTMLElement {
  const { counterexample_text: request, counterexample_summary: summary } = found;
  const code = element("strong", found.severity, found.code);
  const notes = summary
    ? [element("p", "", `It ${summary}.`)]
    : (found.help ?? []).map((help) => element("p", "help", help));
  return element(
    "div",
    "finding",
    element("p", "", code, " ", placeLink(found), `: ${found.message}`),
    ...notes,
    ...(found.related ?? []).map((place) =>
      element("p", "help", placeLink(place), `: ${place.message}`),
    ),
    ...(request ? [button("Try this counterexample", () => showRequest(request))] : []),
    ...(found.fixes ?? []).map((fix) => button(fix.title, applying(fix))),
  );
}

on("opened", () => byId("findings").replaceChildren("Compiling…"));

onCompiled(({ diagnostics, failure }) => {
  const views = diagnostics.map(findingView);
  if (failure !== undefined) views.push(element("p", "error", failure));
  if (views.length === 0) views.push(element("strong", "allow", "No findings."));
  byId("findings").replaceChildren(...views);
});
