// Read-only documents whose text comes from the server.

import * as vscode from "vscode";

const SCHEME = "ll-analyzer-pane";

export class Panes implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions = [
    this.changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()) ?? "; This view has expired.\n",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (!isShown(uri)) this.texts.delete(uri.toString());
    }),
  ];

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** Gives a pane its text. The ending of `name` chooses its language, and `key` tells it from others of that name. */
  set(name: string, key: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name.replaceAll("/", " ")}`, query: key });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }
}

/** The tabs that show a pane, alone or in a diff. */
export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  const shows = ({ input }: vscode.Tab): boolean => {
    const uris = input instanceof vscode.TabInputTextDiff ? [input.original, input.modified] : input instanceof vscode.TabInputText ? [input.uri] : [];
    return uris.some((it) => it.toString() === uri.toString());
  };
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(shows);
}

export function isShown(uri: vscode.Uri): boolean {
  return tabsOf(uri).length > 0;
}
