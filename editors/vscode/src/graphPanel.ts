// The panel that shows the graph of the function at the cursor.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";
import type { FromWebview, GraphOptions, ToWebview } from "./messages";
import { isServed, type Server } from "./server";

/** Graphviz takes seconds beyond this, so a larger function shows the blocks around the cursor. */
const MOST_BLOCKS = 300;
const CURSOR_PAUSE_MS = 60;
const VIEW_TYPE = "ll-analyzer.cfg";

/** The answer to `ll-analyzer/cfg`. */
interface Graph {
  function: string;
  range: Range;
  dot: string;
  /** The block at the position that was asked about, or the entry. */
  focus: string;
  blockCount: number;
  blocks: { id: string; range: Range }[];
}

export class GraphPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private editor: vscode.TextEditor | undefined;
  private options: GraphOptions = { dominators: false, instructions: true };
  private shown: { graph: Graph; document: vscode.TextDocument; version: number } | undefined;
  private request: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
  ) {
    this.subscriptions = [
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        this.follow(editor);
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.follow(textEditor);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        if (!this.editor) this.follow(servedEditor());
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel) => {
          this.editor ??= servedEditor();
          this.adopt(panel);
          return Promise.resolve();
        },
      }),
      server.onAnalyzed((uri) => {
        if (uri === this.editor?.document.uri.toString()) void this.refresh();
      }),
    ];
  }

  dispose(): void {
    // The panel stays open, so that VS Code brings it back after a reload.
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  show(editor: vscode.TextEditor): void {
    this.editor = editor;
    if (this.panel) {
      this.panel.reveal(undefined, true);
      void this.refresh();
      return;
    }
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Control-Flow Graph", place));
  }

  /** Takes a new panel, or one that VS Code has restored. Its page then asks for the graph. */
  private adopt(panel: vscode.WebviewPanel): void {
    this.panel?.dispose();
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.extension] };
    panel.webview.html = page(panel.webview, this.extension);
    panel.webview.onDidReceiveMessage((message: FromWebview) => this.receive(message));
    panel.onDidDispose(() => (this.panel = this.shown = undefined));
    this.panel = panel;
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    if (!this.panel || !editor || !isServed(editor.document)) return;
    this.editor = editor;
    clearTimeout(this.timer);
    // After an edit, the graph waits for the analyses.
    const isEdited = this.shown?.document === editor.document && this.shown.version !== editor.document.version;
    if (!isEdited && !this.markCursor()) this.timer = setTimeout(() => void this.refresh(), CURSOR_PAUSE_MS);
  }

  /** Marks the cursor's block, if it is in the graph that is shown. */
  private markCursor(): boolean {
    const cursor = this.editor?.selection.active;
    if (!cursor || !this.shown || this.shown.document !== this.editor?.document) return false;
    const holds = ({ start, end }: Range): boolean => start.line <= cursor.line && cursor.line <= end.line;
    const { blocks, blockCount, range } = this.shown.graph;
    // The `define` line stands for the entry.
    const isAtHeader = cursor.line === range.start.line;
    const block = blocks.find(({ id, range }) => (isAtHeader ? id === "b0" : holds(range)));
    if (block) this.post({ kind: "cursor", block: block.id });
    return block !== undefined || (holds(range) && blocks.length === blockCount);
  }

  private async refresh(): Promise<void> {
    const client = this.server.client;
    if (!this.panel?.visible || !this.editor || !client) return;
    this.request?.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const { document, selection } = this.editor;
    const version = document.version;
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
    const params = { ...place, ...this.options, maxBlocks: MOST_BLOCKS };
    try {
      const graph = await client.sendRequest<Graph | null>("ll-analyzer/cfg", params, token);
      if (!token.isCancellationRequested) this.draw(graph, document, version);
    } catch (error) {
      if (!token.isCancellationRequested) this.post({ kind: "notice", text: String(error) });
    }
  }

  private draw(graph: Graph | null, document: vscode.TextDocument, version: number): void {
    if (graph) {
      this.shown = { graph, document, version };
      const { length } = graph.blocks;
      const part = length < graph.blockCount ? ` (${length} of ${graph.blockCount} blocks)` : "";
      this.post({ kind: "graph", title: graph.function + part, dot: graph.dot, focus: graph.focus });
      this.markCursor();
    } else if (this.shown?.document !== document || this.shown.version !== version) {
      this.shown = undefined;
      this.post({ kind: "notice", text: "Put the cursor in a function to see its graph." });
    }
  }

  private async receive(message: FromWebview): Promise<void> {
    if (message.kind === "options") {
      this.options = message.options;
      await this.refresh();
      return;
    }
    const start = this.shown?.graph.blocks.find(({ id }) => id === message.block)?.range.start;
    if (!start || !this.shown) return;
    const selection = new vscode.Range(start.line, start.character, start.line, start.character);
    await vscode.window.showTextDocument(this.shown.document, { viewColumn: this.editor?.viewColumn, selection });
  }

  private post(message: ToWebview): void {
    void this.panel?.webview.postMessage(message);
  }
}

function servedEditor(): vscode.TextEditor | undefined {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  return editors.find((editor) => editor && isServed(editor.document));
}

function page(webview: vscode.Webview, extension: vscode.Uri): string {
  const file = (path: string): string => webview.asWebviewUri(vscode.Uri.joinPath(extension, path)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}' 'wasm-unsafe-eval'`;
  return `<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <link rel="stylesheet" href="${file("media/graph.css")}">
      </head>
      <body>
        <header>
          <strong id="title"></strong>
          <label><input type="checkbox" id="instructions" checked> Instructions</label>
          <label><input type="checkbox" id="dominators"> Dominator tree</label>
          <button id="out" title="Zoom out">−</button>
          <button id="in" title="Zoom in">+</button>
          <button id="fit" title="Fit the width">Fit</button>
        </header>
        <main id="graph"></main>
        <script nonce="${nonce}" src="${file("dist/graph.js")}"></script>
      </body>
    </html>`;
}
