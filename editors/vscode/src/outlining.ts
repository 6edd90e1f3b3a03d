// Shows an outlining as a diff, and applies it with the button in the diff's title bar.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { CodeActionRequest, CodeActionResolveRequest, Command } from "vscode-languageclient";
import type { Server } from "./server";

const SCHEME = "ll-analyzer-preview";

interface Preview {
  document: vscode.TextDocument;
  version: number;
  edit: vscode.WorkspaceEdit;
  /** The document's text after the edit. */
  text: string;
}

export class OutliningPreview implements vscode.Disposable {
  /** By the query of their URI. */
  private readonly previews = new Map<string, Preview>();
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.previews.get(uri.query)?.text ?? "; This preview has expired.\n",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) this.previews.delete(uri.query);
    }),
  ];

  constructor(private readonly server: Server) {}

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  async preview({ document, selection }: vscode.TextEditor): Promise<void> {
    const version = document.version;
    const outlining = await this.find(document, selection);
    if (!outlining) {
      void vscode.window.showInformationMessage("The cursor is not in a region that can be outlined.");
      return;
    }
    const { title, edit } = outlining;
    const uri = document.uri.with({ scheme: SCHEME, query: randomUUID() });
    this.previews.set(uri.query, { document, version, edit, text: edited(document, edit.get(document.uri)) });
    await vscode.commands.executeCommand("vscode.diff", document.uri, uri, title, { preview: false });
  }

  async apply(uri = activePreview()): Promise<void> {
    if (!uri) return;
    const preview = this.previews.get(uri.query);
    if (!preview || preview.document.version !== preview.version) {
      void vscode.window.showWarningMessage("The file has changed since the preview. Preview it again.");
      return;
    }
    await vscode.window.showTextDocument(preview.document);
    await closeDiff(uri);
    await vscode.workspace.applyEdit(preview.edit, { isRefactoring: true });
  }

  async discard(uri = activePreview()): Promise<void> {
    if (uri) await closeDiff(uri);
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

function activePreview(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME ? input.modified : undefined;
}

async function closeDiff(preview: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const isPreview = ({ input }: vscode.Tab): boolean =>
    input instanceof vscode.TabInputTextDiff && input.modified.toString() === preview.toString();
  await vscode.window.tabGroups.close(tabs.filter(isPreview));
}
