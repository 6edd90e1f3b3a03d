// Starts the server, and registers the commands.

import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";
import { BitcodeView } from "./bitcode";
import { registerDebugger } from "./debugger";
import { GraphPanel } from "./graphPanel";
import { HistoryView } from "./historyView";
import { LivePipeline } from "./livePipeline";
import { OutliningPreview } from "./outlining";
import { Panes } from "./panes";
import { PassLog } from "./passLog";
import { isServed, Server } from "./server";
import { SideBySide } from "./sideBySide";
import { Tests } from "./testing";
import { registerCheckUpdate } from "./updateChecks";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const running = (server = new Server(context.extensionUri));
  const graph = new GraphPanel(context.extensionUri, running);
  const outlining = new OutliningPreview(running);
  const sideBySide = new SideBySide(running);
  context.subscriptions.push(
    ...registerPasses(running, context.workspaceState),
    running,
    graph,
    outlining,
    sideBySide,
    new BitcodeView(running),
    registerDebugger(() => running.binary()),
    new Tests(() => running.binary()),
    registerCheckUpdate(() => running.binary()),
    atCursor("ll-analyzer.showCfg", (editor) => {
      graph.show(editor);
    }),
    atCursor("ll-analyzer.outline", (editor) => outlining.preview(editor)),
    vscode.commands.registerCommand("ll-analyzer.applyOutlining", (uri?: vscode.Uri) => outlining.apply(uri)),
    vscode.commands.registerCommand("ll-analyzer.discardOutlining", (uri?: vscode.Uri) => outlining.discard(uri)),
    atCursor("ll-analyzer.showSource", (editor) => sideBySide.showSource(editor)),
    vscode.commands.registerCommand("ll-analyzer.showInstructions", async () => {
      if (vscode.window.activeTextEditor) await sideBySide.showInstructions(vscode.window.activeTextEditor);
    }),
    vscode.commands.registerCommand("ll-analyzer.restart", () => running.restart()),
    vscode.commands.registerCommand("ll-analyzer.showLog", () => {
      running.log.show();
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("ll-analyzer.server.path")) await running.restart();
    }),
  );
  await running.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

function registerPasses(running: Server, memory: vscode.Memento): { dispose(): unknown }[] {
  const panes = new Panes();
  const log = new PassLog(running, panes);
  const history = new HistoryView(running, log);
  const live = new LivePipeline(log, panes, memory);
  return [
    panes,
    history,
    live,
    atCursor("ll-analyzer.showHistory", (editor) => history.show(editor)),
    atCursor("ll-analyzer.previousChange", (editor) => log.goToChange(editor, "previous")),
    atCursor("ll-analyzer.nextChange", (editor) => log.goToChange(editor, "next")),
    atCursor("ll-analyzer.diffWithPrevious", (editor) => log.diffWithPrevious(editor)),
    atCursor("ll-analyzer.introducedBy", (editor) => log.goToPass(editor, "introduced")),
    atCursor("ll-analyzer.removedBy", (editor) => log.goToPass(editor, "removed")),
    atCursor("ll-analyzer.extractDump", (editor) => log.extract(editor)),
    atCursor("ll-analyzer.compareWith", (editor) => log.compareWith(editor)),
    atCursor("ll-analyzer.runOpt", (editor) => live.start(editor, "opt")),
    atCursor("ll-analyzer.runLlc", (editor) => live.start(editor, "llc")),
  ];
}

/** Registers a command that works at the cursor. A code lens first moves the cursor to its place. */
function atCursor(name: string, run: (editor: vscode.TextEditor) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (uri?: unknown, place?: Position) => {
    let editor = vscode.window.activeTextEditor;
    if (typeof uri === "string" && place) {
      const selection = new vscode.Range(place.line, place.character, place.line, place.character);
      editor = await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
    }
    if (editor && isServed(editor.document)) await run(editor);
  });
}
