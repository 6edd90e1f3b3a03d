// Source and IR side by side: a command opens the other one, which then follows the cursor.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import { plain } from "./notices";
import { isServed, type Server } from "./server";

const CURSOR_PAUSE_MS = 80;

/** An element of the answer to `ll-analyzer/source`. */
interface Frame {
  path: string;
  location: Location | null;
  preferred: boolean;
}

export class SideBySide implements vscode.Disposable {
  private readonly mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
    borderColor: new vscode.ThemeColor("editor.findMatchHighlightBorder"),
    borderStyle: "dotted",
    borderWidth: "1px",
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  private pair: { ir: vscode.TextEditor; source: vscode.TextEditor } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions: { dispose(): unknown }[];

  constructor(private readonly server: Server) {
    this.subscriptions = [
      this.mark,
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (!this.pair || textEditor !== vscode.window.activeTextEditor) return;
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.follow(textEditor), CURSOR_PAUSE_MS);
      }),
      vscode.window.onDidChangeVisibleTextEditors((visible) => {
        if (this.pair && !(visible.includes(this.pair.ir) && visible.includes(this.pair.source))) this.unpair();
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  async showSource(ir: vscode.TextEditor): Promise<void> {
    const frame = (await this.ask<Frame>("ll-analyzer/source", ir)).find(({ preferred }) => preferred);
    if (!frame) {
      void vscode.window.showInformationMessage("There is no source line here: it takes a !dbg with a line.");
    } else if (!frame.location) {
      const message = `${plain(frame.path)} is not on this machine. Say where it is in ll-analyzer.sourceMap.`;
      void vscode.window.showWarningMessage(message, "Open Setting").then((choice) => {
        if (choice) void vscode.commands.executeCommand("workbench.action.openSettings", "ll-analyzer.sourceMap");
      });
    } else {
      const source = await showBeside(frame.location);
      this.unpair();
      this.pair = { ir, source };
      this.highlight(source, [frame.location]);
    }
  }

  async showInstructions(source: vscode.TextEditor): Promise<void> {
    const locations = await this.ask<Location>("ll-analyzer/instructions", source);
    const isVisible = (location: Location): boolean => vscode.window.visibleTextEditors.some((it) => isIn(it, location));
    const first = locations.find(isVisible) ?? locations[0];
    if (!first) {
      const hasIr = vscode.workspace.textDocuments.some(isServed);
      const message = hasIr ? "No instruction of an open .ll file comes from this line." : "Open the .ll file first.";
      void vscode.window.showInformationMessage(message);
      return;
    }
    const ir = await showBeside(first);
    this.unpair();
    this.pair = { ir, source };
    this.highlight(ir, locations);
  }

  private async follow(editor: vscode.TextEditor): Promise<void> {
    const pair = this.pair;
    if (editor === pair?.source) {
      const locations = await this.ask<Location>("ll-analyzer/instructions", editor);
      if (pair === this.pair) this.highlight(pair.ir, locations);
    } else if (editor === pair?.ir) {
      const frames = await this.ask<Frame>("ll-analyzer/source", editor);
      const locations = frames.flatMap(({ location }) => (location && isIn(pair.source, location) ? [location] : []));
      if (pair === this.pair) this.highlight(pair.source, locations.slice(0, 1));
    }
  }

  private highlight(editor: vscode.TextEditor, locations: Location[]): void {
    const ranges = locations.filter((location) => isIn(editor, location)).map(rangeOf);
    this.clear();
    editor.setDecorations(this.mark, ranges);
    if (ranges[0]) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  private clear(): void {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.mark, []);
  }

  private unpair(): void {
    this.pair = undefined;
    this.clear();
  }

  private async ask<T>(method: string, { document, selection }: vscode.TextEditor): Promise<T[]> {
    const client = this.server.client;
    if (!client) return [];
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
    return (await client.sendRequest<T[] | null>(method, place)) ?? [];
  }
}

function isIn(editor: vscode.TextEditor, { uri }: Location): boolean {
  return editor.document.uri.toString() === vscode.Uri.parse(uri).toString();
}

function rangeOf({ range: { start } }: Location): vscode.Range {
  return new vscode.Range(start.line, start.character, start.line, start.character);
}

/** Shows a place where its file is already visible, or else beside the active editor. */
function showBeside(location: Location): Thenable<vscode.TextEditor> {
  const visible = vscode.window.visibleTextEditors.find((editor) => isIn(editor, location));
  const viewColumn = visible?.viewColumn ?? vscode.ViewColumn.Beside;
  return vscode.window.showTextDocument(vscode.Uri.parse(location.uri), { viewColumn, preserveFocus: true, selection: rangeOf(location) });
}
