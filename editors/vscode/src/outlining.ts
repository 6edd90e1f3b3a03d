// Shows an outlining as a diff, and applies it only when the user agrees.

import * as vscode from "vscode";
import { CodeActionRequest, CodeActionResolveRequest, Command } from "vscode-languageclient";
import type { Server } from "./server";

const SCHEME = "ll-analyzer-preview";

export class OutliningPreview implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.query),
  });
  private count = 0;

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.provider.dispose();
  }

  async preview({ document, selection }: vscode.TextEditor): Promise<void> {
    const version = document.version;
    const outlining = await this.find(document, selection);
    if (!outlining) {
      void vscode.window.showInformationMessage("The cursor is not in a region that can be outlined.");
      return;
    }
    const preview = document.uri.with({ scheme: SCHEME, query: String(this.count++) });
    this.texts.set(preview.query, edited(document, outlining.edit.get(document.uri)));
    await vscode.commands.executeCommand("vscode.diff", document.uri, preview, "Outlining preview");
    const choice = await vscode.window.showInformationMessage(outlining.title, "Apply", "Discard");
    await closeDiff(preview);
    this.texts.delete(preview.query);
    if (choice !== "Apply") return;
    if (document.version !== version) {
      void vscode.window.showWarningMessage("The file has changed since the preview. Preview it again.");
      return;
    }
    await vscode.window.showTextDocument(document);
    await vscode.workspace.applyEdit(outlining.edit, { isRefactoring: true });
  }

  private async find(
    document: vscode.TextDocument,
    selection: vscode.Range,
  ): Promise<{ title: string; edit: vscode.WorkspaceEdit } | undefined> {
    const client = this.server.client;
    if (!client) return undefined;
    const actions = await client.sendRequest(CodeActionRequest.type, {
      textDocument: client.code2ProtocolConverter.asTextDocumentIdentifier(document),
      range: client.code2ProtocolConverter.asRange(selection),
      context: { diagnostics: [], only: ["quickfix.outline"] },
    });
    const action = actions?.[0];
    if (!action || Command.is(action)) return undefined;
    const { edit } = await client.sendRequest(CodeActionResolveRequest.type, action);
    return edit && { title: action.title, edit: await client.protocol2CodeConverter.asWorkspaceEdit(edit) };
  }
}

/** The document's text after some edits, which are in text order. */
function edited(document: vscode.TextDocument, edits: readonly vscode.TextEdit[]): string {
  const text = document.getText();
  let result = "";
  let offset = 0;
  for (const { range, newText } of edits) {
    result += text.slice(offset, document.offsetAt(range.start)) + newText;
    offset = document.offsetAt(range.end);
  }
  return result + text.slice(offset);
}

async function closeDiff(preview: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const isPreview = ({ input }: vscode.Tab): boolean =>
    input instanceof vscode.TabInputTextDiff && input.modified.toString() === preview.toString();
  await vscode.window.tabGroups.close(tabs.filter(isPreview));
}
