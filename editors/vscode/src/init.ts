// The Init command: drafts a policy for a skill that has none, and opens it.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";

import * as vscode from "vscode";

const policyBeside = (skillFile: string): string =>
  path.join(path.dirname(skillFile), "policy.skillguard");

/** The SKILL.md that was clicked or is open, or else one in the workspace that has no policy. */
async function chooseSkillFile(clicked: vscode.Uri | undefined): Promise<string | undefined> {
  const open = (clicked ?? vscode.window.activeTextEditor?.document.uri)?.fsPath;
  if (open && path.basename(open).toLowerCase() === "skill.md") return open;
  const found = await vscode.workspace.findFiles("**/SKILL.md", "**/node_modules/**");
  const bare = found.map((uri) => uri.fsPath).filter((file) => !existsSync(policyBeside(file)));
  if (bare.length === 0) throw new Error("this workspace has no SKILL.md that lacks a policy");
  if (bare.length === 1) return bare[0];
  const items = bare.sort().map((file) => ({ label: vscode.workspace.asRelativePath(file), file }));
  return (await vscode.window.showQuickPick(items, { title: "Draft a policy for" }))?.file;
}

export async function init(skillc: string, clicked: vscode.Uri | undefined): Promise<void> {
  const skillFile = await chooseSkillFile(clicked);
  if (skillFile === undefined) return;
  await vscode.workspace.save(vscode.Uri.file(skillFile));
  const { stdout } = await promisify(execFile)(skillc, ["init"], { cwd: path.dirname(skillFile) });
  await vscode.window.showTextDocument(vscode.Uri.file(policyBeside(skillFile)));
  void vscode.window.showInformationMessage(stdout.trim());
}
