// Chooses which `skillc` to run.
import { accessSync, constants, statSync } from "node:fs";
import * as path from "node:path";

export interface Surroundings {
  /** `skillguard.serverPath` in the user's settings, and in the workspace's. */
  userSetting?: string;
  workspaceSetting?: string;
  isTrusted: boolean;
  folders: string[];
  searchPath: string;
  bundledFolder: string;
}

const BINARY = process.platform === "win32" ? "skillc.exe" : "skillc";

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** The setting, then PATH, then the bundled binary. An untrusted workspace has no say in any of them. */
export function serverPath(around: Surroundings): string {
  const mayRun = (file: string): boolean =>
    path.isAbsolute(file) &&
    (around.isTrusted || !around.folders.some((folder) => isInside(folder, file)));
  const setting = (around.isTrusted && around.workspaceSetting) || around.userSetting;
  const chosen = setting && path.resolve(around.folders[0] ?? "", setting);
  if (chosen && mayRun(chosen)) {
    if (!isExecutable(chosen))
      throw new Error(`skillguard.serverPath names ${chosen}, which cannot be run`);
    return chosen;
  }
  const onPath = around.searchPath.split(path.delimiter).map((folder) => path.join(folder, BINARY));
  return onPath.filter(mayRun).find(isExecutable) ?? path.join(around.bundledFolder, BINARY);
}
