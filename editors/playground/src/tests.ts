// Runs the policy's tests while their pane is shown, and lists the outcomes.
import { runTests, type TestOutcome, type TestResults } from "skillguard";

import { onCompiled } from "./compilation";
import { current, on } from "./current";
import { byId, element, messageOf } from "./dom";
import { placeLink } from "./source";

function outcomeView(test: TestOutcome): HTMLElement {
  const { name, failure } = test;
  if (failure === null) return element("li", "", `${name} `, placeLink(test));
  return element("li", "failed", `${name} `, placeLink(failure), element("pre", "", failure.message));
}

function resultsView(results: TestResults | null): (HTMLElement | string)[] {
  if (results === null) return ["The policy does not compile, so no test can run."];
  const { tests, never_failed: untested } = results;
  if (tests.length === 0) return ['The policy has no tests. Add one with test "name" { .. }.'];
  const passed = tests.filter((test) => test.failure === null).length;
  return [
    element("h2", passed === tests.length ? "allow" : "deny", `${passed} of ${tests.length} passed`),
    element("ul", "", ...tests.map(outcomeView)),
    ...untested.map((clause) =>
      element("p", "help", `No test makes ${clause.id} fail: `, placeLink(clause)),
    ),
  ];
}

async function showTests(): Promise<void> {
  const { revision, project } = current;
  const views = await runTests(project.files).then(resultsView, (error: unknown) => [
    element("p", "error", messageOf(error)),
  ]);
  if (revision === current.revision) byId("tests").replaceChildren(...views);
}

byId("show-tests").addEventListener("click", showTests);
on("opened", () => byId("tests").replaceChildren());
onCompiled(() => {
  if (!byId("tests-pane").hidden) void showTests();
});
