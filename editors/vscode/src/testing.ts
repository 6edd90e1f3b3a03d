// The Testing view: one item for each file that has a `RUN:` line.

import { availableParallelism } from "node:os";
import * as vscode from "vscode";
import { runTest, type Failure, type Report } from "./testCommand";

const RUN_LINE = /^[ \t]*;[; \t]*RUN:/m;
/** A larger file is listed once it is opened. */
const LARGEST_SEARCHED = 4 << 20;

export class Tests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("ll-analyzer", "LLVM IR");
  private readonly subscriptions: { dispose(): unknown }[];

  constructor(private readonly binary: () => Promise<string>) {
    const profile = this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, (request, token) => this.run(request, token), true);
    this.controller.resolveHandler = this.controller.refreshHandler = () => this.search();
    const watcher = vscode.workspace.createFileSystemWatcher("**/*.ll");
    this.subscriptions = [
      this.controller,
      profile,
      watcher,
      watcher.onDidCreate((uri) => this.read(uri)),
      watcher.onDidChange((uri) => this.read(uri)),
      watcher.onDidDelete((uri) => {
        this.controller.items.delete(uri.toString());
      }),
      vscode.workspace.onDidOpenTextDocument((document) => this.note(document)),
      vscode.workspace.onDidSaveTextDocument((document) => this.note(document)),
      vscode.commands.registerCommand("ll-analyzer.runTest", () => this.runActive()),
    ];
    for (const document of vscode.workspace.textDocuments) this.note(document);
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async search(): Promise<void> {
    for (const uri of await vscode.workspace.findFiles("**/*.ll")) await this.read(uri);
  }

  private async read(uri: vscode.Uri): Promise<void> {
    try {
      if ((await vscode.workspace.fs.stat(uri)).size > LARGEST_SEARCHED) return;
      this.list(uri, new TextDecoder().decode(await vscode.workspace.fs.readFile(uri)));
    } catch {
      this.controller.items.delete(uri.toString());
    }
  }

  private note(document: vscode.TextDocument): vscode.TestItem | undefined {
    const isListed = document.languageId === "llvm" && document.uri.scheme === "file";
    return isListed ? this.list(document.uri, document.getText()) : undefined;
  }

  private list(uri: vscode.Uri, text: string): vscode.TestItem | undefined {
    const match = RUN_LINE.exec(text);
    if (!match) {
      this.controller.items.delete(uri.toString());
      return undefined;
    }
    const item = this.controller.items.get(uri.toString()) ?? this.controller.createTestItem(uri.toString(), vscode.workspace.asRelativePath(uri), uri);
    const line = text.slice(0, match.index).split("\n").length - 1;
    item.range = new vscode.Range(line, 0, line, 0);
    this.controller.items.add(item);
    return item;
  }

  private async runActive(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (document && this.note(document)) {
      await vscode.commands.executeCommand("testing.runCurrentFile");
    } else {
      void vscode.window.showErrorMessage("A test is a saved file with a RUN: line.");
    }
  }

  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const run = this.controller.createTestRun(request);
    const wanted = request.include ?? Array.from(this.controller.items, ([, item]) => item);
    const queue = wanted.filter((item) => !request.exclude?.includes(item));
    for (const item of queue) run.enqueued(item);
    const work = async (): Promise<void> => {
      for (let item = queue.shift(); item?.uri && !token.isCancellationRequested; item = queue.shift()) {
        run.started(item);
        try {
          show(run, item, item.uri, await runTest(await this.binary(), { uri: item.uri, token }));
        } catch (error) {
          run.errored(item, new vscode.TestMessage(error instanceof Error ? error.message : String(error)));
        }
      }
    };
    await Promise.all(Array.from({ length: availableParallelism() }, work));
    run.end();
  }
}

function show(run: vscode.TestRun, item: vscode.TestItem, uri: vscode.Uri, report: Report): void {
  const log = `${report.outcome} ${item.label}: ${report.reason ?? ""}\n${report.output ?? ""}`;
  // The output goes to a terminal, which would obey a test's control characters.
  run.appendOutput(log.replace(/[^\P{Cc}\n\t]/gu, "").replaceAll("\n", "\r\n"), undefined, item);
  item.description = report.reason ?? "";
  if (report.outcome === "passed" || report.outcome === "expected-failure") {
    run.passed(item);
  } else if (report.outcome === "skipped" || report.outcome === "unsupported") {
    run.skipped(item);
  } else {
    const messages = report.failures.map((failure) => message(uri, failure, report.output));
    run.failed(item, messages.length > 0 ? messages : new vscode.TestMessage(report.reason ?? report.outcome));
  }
}

function message(uri: vscode.Uri, failure: Failure, output: string | null): vscode.TestMessage {
  const { expected, actual } = failure;
  const result =
    expected !== null && actual !== null
      ? vscode.TestMessage.diff(`${failure.message}; the output has: ${actual}`, expected, actual)
      : new vscode.TestMessage(`${failure.message}\n${output ?? ""}`);
  result.location = new vscode.Location(uri, new vscode.Position(failure.line - 1, failure.column - 1));
  return result;
}
