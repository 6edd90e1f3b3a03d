// The view that lists each function of a pass log with the steps that changed it.

import * as vscode from "vscode";
import { complain, inform } from "./notices";
import { goTo, type History, type PassLog, type Step } from "./passLog";
import { isServed, type Server } from "./server";

const VIEW = "ll-analyzer.history";

const ICONS = {
  correct: new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed")),
  wrong: new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed")),
  invalid: new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed")),
  unknown: new vscode.ThemeIcon("question"),
};

type Node = History | Step;

export class HistoryView implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  /** The log that was last in front. It stays while its diffs are. */
  private document: vscode.TextDocument | undefined;
  private histories: History[] = [];
  private readonly subscriptions: { dispose(): unknown }[];

  constructor(
    server: Server,
    private readonly log: PassLog,
  ) {
    this.subscriptions = [
      this.changed,
      vscode.window.createTreeView(VIEW, { treeDataProvider: this, showCollapseAll: true }),
      vscode.commands.registerCommand("ll-analyzer.openStep", (step: Step) => this.open(step)),
      vscode.commands.registerCommand("ll-analyzer.goToStep", async (node: Node) => {
        if (this.document) goTo(await vscode.window.showTextDocument(this.document), node.position);
      }),
      vscode.commands.registerCommand("ll-analyzer.validateLog", (node?: Node) => this.validate(node && "steps" in node ? node : undefined).catch(complain)),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && editor.document !== this.document) void this.load(editor.document);
      }),
      server.onAnalyzed((uri) => {
        const candidates = [vscode.window.activeTextEditor?.document, this.document];
        const document = candidates.find((it) => it?.uri.toString() === uri);
        if (document) void this.load(document);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.document) this.set(undefined, []);
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  async show({ document }: vscode.TextEditor): Promise<void> {
    await this.load(document);
    if (this.document === document) await vscode.commands.executeCommand(`${VIEW}.focus`);
    else inform("This file is not a pass log. `opt -print-changed` writes one.");
  }

  getChildren(node?: Node): Node[] {
    if (!node) return this.histories;
    return "steps" in node ? node.steps : [];
  }

  getTreeItem(node: Node): vscode.TreeItem {
    if ("steps" in node) {
      const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
      const state = node.steps.length === 0 ? None : this.histories.length <= 3 ? Expanded : Collapsed;
      const isBad = node.steps.some(({ verdict }) => verdict === "wrong" || verdict === "invalid");
      return Object.assign(new vscode.TreeItem(node.function, state), {
        id: `function ${node.position.line} ${node.function}`,
        description: node.steps.length === 1 ? "1 step" : `${node.steps.length} steps`,
        iconPath: isBad ? ICONS.wrong : new vscode.ThemeIcon("symbol-function"),
        contextValue: "function",
      });
    }
    return Object.assign(new vscode.TreeItem(node.pass), {
      id: `step ${node.step}`,
      description: [node.size, node.verdict].filter(Boolean).join(", "),
      iconPath: node.verdict ? ICONS[node.verdict] : new vscode.ThemeIcon("circle-small"),
      contextValue: "step",
      command: { command: "ll-analyzer.openStep", title: "Show Diff", arguments: [node] },
    });
  }

  private async load(document: vscode.TextDocument): Promise<void> {
    if (!isServed(document)) return;
    // An edit ends the request with an error, and the next analysis asks again.
    const histories = await this.log.request<History[]>("history", document, {}).catch(() => null);
    if (histories?.length) this.set(document, histories);
    else if (histories && document === this.document) this.set(undefined, []);
  }

  private set(document: vscode.TextDocument | undefined, histories: History[]): void {
    this.document = document;
    this.histories = histories;
    void vscode.commands.executeCommand("setContext", "ll-analyzer.hasHistory", document !== undefined);
    this.changed.fire(undefined);
  }

  private async open({ step }: Step): Promise<void> {
    const { document } = this;
    if (!document) return;
    await this.log.showStep(document, step);
    await this.load(document);
  }

  /** Judges the steps of one function or of all, in order, and opens the first that is wrong. */
  private async validate(only?: History): Promise<void> {
    const { document } = this;
    if (!document) return;
    const steps = (only?.steps ?? this.histories.flatMap((it) => it.steps)).slice().sort((a, b) => a.step - b.step);
    const options = { location: vscode.ProgressLocation.Notification, title: "Validating steps", cancellable: true };
    await vscode.window.withProgress(options, async (progress, token) => {
      for (const step of steps) {
        const answer = await this.log.request<Step>("step", document, { step: step.step, validate: true }, token).catch(() => null);
        if (!answer || token.isCancellationRequested) return;
        step.verdict = answer.verdict;
        this.changed.fire(undefined);
        progress.report({ increment: 100 / steps.length });
        if (step.verdict === "wrong" || step.verdict === "invalid") {
          inform(`The first wrong step is ${step.pass}.`);
          await this.open(step);
          return;
        }
      }
      const unknown = steps.filter((step) => step.verdict === "unknown").length;
      inform(`No step is known to be wrong: ${steps.length - unknown} correct, ${unknown} unknown.`);
    });
  }
}
