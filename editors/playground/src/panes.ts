// Switches the right half of the page between the request, the tests and the outputs.
import { byId } from "./dom";

const PANES = ["request", "tests", "outputs"] as const;

export function showPane(shown: (typeof PANES)[number]): void {
  for (const pane of PANES) {
    byId(`${pane}-pane`).hidden = pane !== shown;
    byId(`show-${pane}`).ariaPressed = String(pane === shown);
  }
}

for (const pane of PANES) byId(`show-${pane}`).addEventListener("click", () => showPane(pane));
