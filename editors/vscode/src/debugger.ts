// Runs and debugs the text of an editor, saved or not, with no launch.json.

import * as vscode from "vscode";

const TYPE = "ll-analyzer";
const DEFINITION = /^\s*define\b[^@]*@("[^"]*"|[-\w$.]+)\s*\((\s*\))?/;
const MAIN = /^[ \t]*define\b[^@\n]*@main\s*\(/m;
const NAME = /[%@](?:"[^"]*"|[-\w$.]+)/;

export function registerDebugger(binary: () => Promise<string>): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
      createDebugAdapterDescriptor: async () => new vscode.DebugAdapterExecutable(await binary(), ["dap"]),
    }),
    vscode.debug.registerDebugConfigurationProvider(TYPE, {
      resolveDebugConfiguration: (_, given) => (given.type ? given : withoutLaunchFile(given)),
      resolveDebugConfigurationWithSubstitutedVariables: (_, given) => withBuffer(given),
    }),
    vscode.languages.registerCodeLensProvider("llvm", { provideCodeLenses: lenses }),
    vscode.languages.registerEvaluatableExpressionProvider("llvm", {
      provideEvaluatableExpression(document, position) {
        const range = document.getWordRangeAtPosition(position, NAME);
        return range && new vscode.EvaluatableExpression(range);
      },
    }),
    vscode.commands.registerCommand("ll-analyzer.run", (uri?: vscode.Uri, line?: number) => start(true, uri, line)),
    vscode.commands.registerCommand("ll-analyzer.debug", (uri?: vscode.Uri, line?: number) => start(false, uri, line)),
    vscode.commands.registerCommand("ll-analyzer.debugCounterexample", debugCounterexample),
  );
}

function pathOf(document: vscode.TextDocument): string {
  return document.uri.scheme === "file" ? document.uri.fsPath : document.uri.toString();
}

function lineOfMain(document: vscode.TextDocument): number | undefined {
  const match = MAIN.exec(document.getText());
  return match ? document.positionAt(match.index).line : undefined;
}

function lenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const line = lineOfMain(document);
  if (line === undefined) return [];
  const lens = (title: string, command: string): vscode.CodeLens =>
    new vscode.CodeLens(document.lineAt(line).range, { title, command, arguments: [document.uri, line] });
  return [lens("Run", "ll-analyzer.run"), lens("Debug", "ll-analyzer.debug")];
}

async function start(noDebug: boolean, uri?: vscode.Uri, line?: number): Promise<void> {
  const editor = uri ? await vscode.window.showTextDocument(uri) : vscode.window.activeTextEditor;
  const configuration = editor && (await configure(editor.document, line ?? editor.selection.active.line));
  if (configuration) await vscode.debug.startDebugging(undefined, configuration, { noDebug, suppressSaveBeforeStart: true });
}

/** The server offers this on a wrong pair. `name` is that of its source or its target. */
async function debugCounterexample(uri: string, name: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const refinement = vscode.workspace.getConfiguration("ll-analyzer").get<object>("refinement");
  const configuration = { type: TYPE, request: "launch", name: `@${name}`, program: pathOf(document) };
  const replay = { function: name, counterexample: true, stopOnEntry: true, refinement };
  await vscode.debug.startDebugging(undefined, { ...configuration, ...replay }, { suppressSaveBeforeStart: true });
}

/** F5 runs `@main`, or else the function at the cursor. */
async function withoutLaunchFile(given: vscode.DebugConfiguration): Promise<vscode.DebugConfiguration | undefined> {
  const editor = vscode.window.activeTextEditor;
  const found = editor && (await configure(editor.document, lineOfMain(editor.document) ?? editor.selection.active.line));
  return found && { ...given, ...found };
}

/** The configuration for the function at a line. Any but `@main` asks for its arguments. */
async function configure(document: vscode.TextDocument, line: number): Promise<vscode.DebugConfiguration | undefined> {
  for (let at = line; at >= 0; at--) {
    const header = document.lineAt(at).text;
    const [, name, hasNoParameters] = DEFINITION.exec(header) ?? [];
    if (name === undefined) continue;
    const configuration = { type: TYPE, request: "launch", name: `@${name}`, program: pathOf(document) };
    if (name === "main") return configuration;
    const prompt = "The arguments, as IR constants with commas between them";
    const list = hasNoParameters ? "" : await vscode.window.showInputBox({ title: header, prompt });
    return list === undefined ? undefined : { ...configuration, function: name, args: [list] };
  }
  void vscode.window.showErrorMessage("Put the cursor in the function that you want to run.");
  return undefined;
}

function withBuffer(given: vscode.DebugConfiguration): vscode.DebugConfiguration {
  const document = vscode.workspace.textDocuments.find((it) => pathOf(it) === given["program"]);
  const llvm = vscode.workspace.getConfiguration("ll-analyzer").get<number | null>("llvm.version");
  return { llvm, ...given, text: document?.getText() };
}
