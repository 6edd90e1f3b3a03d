// Opens a `.bc` file as its disassembly, which is read-only and follows the file.

import { execFile } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import { expandHome } from "./paths";
import { BITCODE_SCHEME, type Server } from "./server";

/** The view's name ends in this, which gives it the language. */
const SUFFIX = ".ll";
/** Less than the longest string that V8 can hold. */
const LARGEST_TEXT = 500 << 20;

export class BitcodeView implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly watchers = new Map<string, vscode.Disposable>();
  private readonly subscriptions: { dispose(): unknown }[];

  constructor(private readonly server: Server) {
    this.subscriptions = [
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(BITCODE_SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (view) => this.provide(view),
      }),
      vscode.window.registerCustomEditorProvider("ll-analyzer.bitcode", {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: ({ uri }, panel) => {
          // VS Code has to finish opening this editor before another can take its place.
          setTimeout(() => void replace(panel, uri));
        },
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.watchers.get(uri.toString())?.dispose();
        this.watchers.delete(uri.toString());
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions, ...this.watchers.values()).dispose();
  }

  private async provide(view: vscode.Uri): Promise<string> {
    const file = view.fsPath.slice(0, -SUFFIX.length);
    if (!this.watchers.has(view.toString())) this.watchers.set(view.toString(), this.watch(file, view));
    const folder = vscode.workspace.getConfiguration("ll-analyzer").get<string>("llvm.bin")?.trim();
    const options = folder ? [`--llvm-bin=${expandHome(folder)}`] : [];
    const binary = await this.server.binary();
    return new Promise((resolve) => {
      execFile(binary, ["disassemble", ...options, "--", file], { maxBuffer: LARGEST_TEXT }, (error, text, complaint) => {
        resolve(error ? explanation(complaint || error.message) : text);
      });
    });
  }

  /** Refreshes the view when the file or the setting changes. */
  private watch(file: string, view: vscode.Uri): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(path.dirname(file), "*.bc"));
    const renew = (uri: vscode.Uri): void => {
      if (uri.fsPath === file) this.changed.fire(view);
    };
    return vscode.Disposable.from(
      watcher,
      watcher.onDidChange(renew),
      watcher.onDidCreate(renew),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("ll-analyzer.llvm.bin")) this.changed.fire(view);
      }),
    );
  }
}

async function replace(panel: vscode.WebviewPanel, file: vscode.Uri): Promise<void> {
  const view = file.with({ scheme: BITCODE_SCHEME, path: file.path + SUFFIX });
  try {
    await vscode.window.showTextDocument(view, { viewColumn: panel.viewColumn, preview: false });
  } catch (error) {
    void vscode.window.showErrorMessage(String(error));
  }
  panel.dispose();
}

/** A failure as the view's text, where it stays until its cause is gone. */
function explanation(complaint: string): string {
  const lines = [...complaint.trim().split("\n"), "", "The setting ll-analyzer.llvm.bin names the folder of llvm-dis."];
  return lines.map((line) => `; ${line}\n`).join("");
}
