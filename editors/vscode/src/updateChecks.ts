// Writes a test's check lines anew, as one edit that can be undone.

import * as vscode from "vscode";
import { plain } from "./notices";
import { runTest } from "./testCommand";

export function registerCheckUpdate(binary: () => Promise<string>): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("ll-analyzer.updateChecks", async () => {
      const document = vscode.window.activeTextEditor?.document;
      if (document) await update(binary, document);
    }),
    // The server attaches this to an action that may make check lines stale.
    vscode.commands.registerCommand("ll-analyzer.offerCheckUpdate", (uri: string, notice: string) => {
      void offer(binary, vscode.Uri.parse(uri), notice);
    }),
  );
}

async function offer(binary: () => Promise<string>, uri: vscode.Uri, notice: string): Promise<void> {
  const choice = await vscode.window.showWarningMessage(plain(`After this action, ${notice}.`), "Update Checks");
  if (choice) await update(binary, await vscode.workspace.openTextDocument(uri));
}

async function update(binary: () => Promise<string>, document: vscode.TextDocument): Promise<void> {
  const { uri, version } = document;
  const input = document.getText();
  try {
    const progress = { location: vscode.ProgressLocation.Notification, title: "Updating checks", cancellable: true };
    const options = ["--update", "--force", "--stdin"];
    const report = await vscode.window.withProgress(progress, async (_, token) => runTest(await binary(), { uri, options, input, token }));
    if (report.outcome !== "updated" && report.outcome !== "unchanged") {
      throw new Error([report.reason ?? report.failures[0]?.message, report.output?.split("\n")[1]].filter(Boolean).join(": "));
    }
    if (document.version !== version) throw new Error("the file has changed meanwhile");
    if (report.text !== undefined) await vscode.workspace.applyEdit(replacement(document, input, report.text));
    const notice = report.reason ?? (report.outcome === "unchanged" ? "The checks are up to date." : undefined);
    if (notice) void vscode.window.showInformationMessage(plain(notice));
  } catch (error) {
    void vscode.window.showErrorMessage(plain(`The checks were not updated: ${error instanceof Error ? error.message : String(error)}`));
  }
}

/** VS Code cuts this down to the lines that differ, so the cursor stays. */
function replacement(document: vscode.TextDocument, old: string, text: string): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(document.positionAt(0), document.positionAt(old.length)), text);
  return edit;
}
