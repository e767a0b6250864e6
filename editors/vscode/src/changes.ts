// Says when something that a policy reads may have changed.
import { Disposable, workspace } from "vscode";

/** Typing and moving a folder both come as bursts of events. */
const QUIET_MS = 200;
const READ_BY_POLICIES = /\.(skillguard|json)$/;

/** Calls `listener` once after each burst of changes, saved or not. */
export function afterChanges(listener: () => void): Disposable {
  let timer: NodeJS.Timeout | undefined;
  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(listener, QUIET_MS);
  }
  const watcher = workspace.createFileSystemWatcher("**/*");
  return Disposable.from(
    watcher,
    watcher.onDidCreate(schedule),
    watcher.onDidDelete(schedule),
    watcher.onDidChange((uri) => READ_BY_POLICIES.test(uri.path) && schedule()),
    workspace.onDidChangeTextDocument(
      ({ document }) => READ_BY_POLICIES.test(document.uri.path) && schedule(),
    ),
    new Disposable(() => clearTimeout(timer)),
  );
}
