// Tells the server about the other files that a policy reads.
import { Disposable, type TextDocument, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

/** The compiler reads no larger file. */
const MAX_CHARACTERS = 16 << 20;

/**
 * Keeps the server up to date with unsaved schemas, fixtures and SKILL.md. Selecting them in the client instead
 * would also make the server a formatter for all JSON.
 */
export function syncCompanions(client: LanguageClient): Disposable {
  const opened = new Set<string>();

  function send(method: string, params: object): void {
    // A server that has stopped is told everything again when it starts.
    client.sendNotification(`textDocument/${method}`, params).catch(() => undefined);
  }

  function update(document: TextDocument): void {
    if (document.uri.scheme !== "file" || !/(\.json|skill\.md)$/i.test(document.uri.path)) return;
    const { languageId, version } = document;
    const uri = document.uri.toString();
    const text = document.getText();
    if (text.length > MAX_CHARACTERS) return close(document);
    if (opened.has(uri))
      return send("didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    opened.add(uri);
    send("didOpen", { textDocument: { uri, languageId, version, text } });
  }

  function close(document: TextDocument): void {
    const uri = document.uri.toString();
    if (opened.delete(uri)) send("didClose", { textDocument: { uri } });
  }

  workspace.textDocuments.forEach(update);
  return Disposable.from(
    workspace.onDidOpenTextDocument(update),
    workspace.onDidChangeTextDocument((event) => update(event.document)),
    workspace.onDidCloseTextDocument(close),
  );
}
