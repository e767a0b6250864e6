// Shows each skill's tests in the Test Explorer, and runs them on the text as it stands.
import * as vscode from "vscode";
import type { LanguageClient, Location } from "vscode-languageclient/node";

import { afterChanges } from "./changes";

/** One entry of the answer to `skillguard/tests`. */
interface Suite {
  uri: string;
  skill: string;
  tests: { name: string; location: Location }[];
}

/** One entry of the answer to `skillguard/runTests`. */
interface Outcome {
  name: string;
  failure: { message: string; location: Location } | null;
}

export function showTests(client: LanguageClient): vscode.Disposable {
  const controller = vscode.tests.createTestController("skillguard", "Skillguard");
  const convert = client.protocol2CodeConverter;

  /** A suite's id is the URI of its policy, and a test's id is its name. */
  function suiteItem({ uri, skill, tests }: Suite): vscode.TestItem {
    const suite = controller.createTestItem(uri, skill, convert.asUri(uri));
    for (const { name, location } of tests) {
      const test = controller.createTestItem(name, name, convert.asUri(location.uri));
      test.range = convert.asRange(location.range);
      suite.children.add(test);
    }
    return suite;
  }

  async function refresh(): Promise<void> {
    const suites = await client.sendRequest<Suite[]>("skillguard/tests");
    controller.items.replace(suites.map(suiteItem));
  }

  function record(run: vscode.TestRun, test: vscode.TestItem, outcomes: Outcome[] | null): void {
    const outcome = outcomes?.find(({ name }) => name === test.id);
    if (!outcome) {
      const why = outcomes ? "There is no such test any more." : "The policy does not compile.";
      return run.errored(test, new vscode.TestMessage(why));
    }
    if (!outcome.failure) return run.passed(test);
    const message = new vscode.TestMessage(outcome.failure.message);
    message.location = convert.asLocation(outcome.failure.location);
    run.failed(test, message);
  }

  async function runTests(request: vscode.TestRunRequest): Promise<void> {
    const isIn = (items: readonly vscode.TestItem[], test: vscode.TestItem): boolean =>
      items.some((item) => item === test || item === test.parent);
    const isWanted = (test: vscode.TestItem): boolean =>
      (!request.include || isIn(request.include, test)) && !isIn(request.exclude ?? [], test);
    const run = controller.createTestRun(request);
    try {
      for (const [uri, suite] of [...controller.items]) {
        const tests = [...suite.children].map(([, test]) => test).filter(isWanted);
        if (tests.length === 0) continue;
        const outcomes = await client.sendRequest<Outcome[] | null>("skillguard/runTests", { uri });
        tests.forEach((test) => record(run, test, outcomes));
      }
    } finally {
      run.end();
    }
  }

  controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, runTests, true);
  controller.refreshHandler = refresh;
  // The client reports a request that fails.
  const refreshQuietly = (): void => void refresh().catch(() => undefined);
  refreshQuietly();
  return vscode.Disposable.from(controller, afterChanges(refreshQuietly));
}
