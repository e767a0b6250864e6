// The extension: starts `skillc lsp`, and adds the commands.
import { existsSync } from "node:fs";
import * as path from "node:path";

import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";

import { syncCompanions } from "./companions";
import { previewGraph } from "./graph-preview";
import { init } from "./init";
import { serverPath } from "./server-path";
import { showTests } from "./test-explorer";

let client: LanguageClient | undefined;
let restarting: Promise<void> = Promise.resolve();

function skillc(context: vscode.ExtensionContext): string {
  const setting = vscode.workspace.getConfiguration("skillguard").inspect<string>("serverPath");
  return serverPath({
    userSetting: setting?.globalValue,
    workspaceSetting: setting?.workspaceValue,
    isTrusted: vscode.workspace.isTrusted,
    folders: (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath),
    searchPath: process.env.PATH ?? "",
    bundledFolder: context.asAbsolutePath("dist"),
  });
}

function report(error: unknown): void {
  void vscode.window.showErrorMessage(
    `Skillguard: ${error instanceof Error ? error.message : String(error)}`,
  );
}

async function start(context: vscode.ExtensionContext): Promise<void> {
  await deactivate();
  const documentSelector = ["file", "untitled"].map((scheme) => ({
    scheme,
    language: "skillguard",
  }));
  const started = new LanguageClient(
    "skillguard",
    "Skillguard",
    { command: skillc(context), args: ["lsp"] },
    { documentSelector },
  );
  let whileRunning: vscode.Disposable[] = [];
  started.onDidChangeState(({ newState }) => {
    whileRunning.forEach((feature) => feature.dispose());
    whileRunning = newState === State.Running ? [syncCompanions(started), showTests(started)] : [];
  });
  client = started;
  await started.start();
}

/** The skill that the open file belongs to, or else the whole first folder. */
function skillFolder(): string | undefined {
  const open = vscode.window.activeTextEditor?.document.uri;
  const workspaceFolder =
    (open && vscode.workspace.getWorkspaceFolder(open)) ?? vscode.workspace.workspaceFolders?.[0];
  for (let inner = open?.fsPath ?? ""; path.dirname(inner) !== inner; inner = path.dirname(inner)) {
    if (path.isAbsolute(inner) && existsSync(path.join(inner, "policy.skillguard"))) return inner;
  }
  return workspaceFolder?.uri.fsPath;
}

async function runTask(context: vscode.ExtensionContext, command: "build" | "test"): Promise<void> {
  const cwd = skillFolder();
  if (cwd === undefined) throw new Error("open a skill's folder or its policy first");
  await vscode.workspace.saveAll(false);
  const execution = new vscode.ProcessExecution(skillc(context), [command], { cwd });
  await vscode.tasks.executeTask(
    new vscode.Task(
      { type: "process" },
      vscode.TaskScope.Workspace,
      command,
      "skillc",
      execution,
      [],
    ),
  );
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const restart = (): Promise<void> =>
    (restarting = restarting.then(() => start(context)).catch(report));
  context.subscriptions.push(
    vscode.commands.registerCommand("skillguard.init", (clicked?: vscode.Uri) =>
      init(skillc(context), clicked).catch(report),
    ),
    vscode.commands.registerCommand("skillguard.graph", () =>
      previewGraph(() => client).catch(report),
    ),
    vscode.commands.registerCommand("skillguard.build", () =>
      runTask(context, "build").catch(report),
    ),
    vscode.commands.registerCommand("skillguard.test", () =>
      runTask(context, "test").catch(report),
    ),
    vscode.commands.registerCommand("skillguard.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("skillguard.serverPath") && restart(),
    ),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  // A server that never started, or has crashed, has nothing to stop.
  await stopping?.dispose().catch(() => undefined);
}
