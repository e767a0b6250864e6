// The panel that shows a policy's phase graph, and follows the author's typing.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { afterChanges } from "./changes";
import { type Graph, graphPage } from "./graph-page";

/** `client` gives the current client, since the panel outlives a restart of the server. */
export async function previewGraph(client: () => LanguageClient | undefined): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== "skillguard") throw new Error("open a policy first");
  const policy = { uri: document.uri.toString() };
  const panel = vscode.window.createWebviewPanel("skillguard.graph", "Phases", {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
  let lastCompiled: Graph | null = null;

  async function draw(): Promise<void> {
    const graph = await client()?.sendRequest<Graph | null>("skillguard/graph", policy);
    lastCompiled = graph ?? lastCompiled;
    panel.webview.html = graphPage(lastCompiled, Boolean(graph));
  }

  // The panel may close, or the server stop, while a request is under way.
  const following = afterChanges(() => void draw().catch(() => undefined));
  panel.onDidDispose(() => following.dispose());
  await draw();
}
