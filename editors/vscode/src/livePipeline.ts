// A pane beside a file that shows what the user's `opt` or `llc` makes of it, as they type.

import * as path from "node:path";
import * as vscode from "vscode";
import { inform } from "./notices";
import { isShown, type Panes, tabsOf } from "./panes";
import type { PassLog } from "./passLog";
import { expandHome } from "./paths";

const TYPING_PAUSE_MS = 250;

type Tool = "opt" | "llc";
type View = "result" | "diff" | "history";

const PROMPTS = {
  opt: { value: "default<O2>", prompt: "A pipeline for -passes, or flags of opt" },
  llc: { value: "-O2", prompt: "Flags of llc" },
};

interface Answer {
  text: string;
  before: string | null;
  failed: boolean;
  awaitsVerdicts: boolean;
}

interface Session {
  document: vscode.TextDocument;
  tool: Tool;
  arguments: string;
  view: View;
  /** The pane, once it has been opened. */
  uri?: vscode.Uri;
  /** The first assembly, against which later ones are shown as a diff. */
  baseline?: string;
}

export class LivePipeline implements vscode.Disposable {
  private session: Session | undefined;
  private running: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions = [
    vscode.commands.registerCommand("ll-analyzer.chooseView", () => this.chooseView()),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const { session } = this;
      if (document !== session?.document || contentChanges.length === 0) return;
      this.stop();
      if (!session.uri || isShown(session.uri)) this.timer = setTimeout(() => void this.refresh(session), TYPING_PAUSE_MS);
    }),
  ];

  constructor(
    private readonly log: PassLog,
    private readonly panes: Panes,
    private readonly memory: vscode.Memento,
  ) {}

  dispose(): void {
    this.stop();
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  async start({ document }: vscode.TextEditor, tool: Tool): Promise<void> {
    const key = `pipeline.${tool}`;
    const typed = await vscode.window.showInputBox({ ...PROMPTS[tool], value: this.memory.get(key, PROMPTS[tool].value) });
    if (typed === undefined) return;
    await this.memory.update(key, typed);
    await this.replace({ document, tool, arguments: typed, view: this.session?.tool === tool ? this.session.view : "result" });
  }

  private async chooseView(): Promise<void> {
    const { session } = this;
    if (!session) {
      inform("Run opt or llc on a file first.");
      return;
    }
    const view = await vscode.window.showQuickPick(["result", "diff", "history"], { placeHolder: `What to show of ${session.tool}` });
    const { document, tool, baseline } = session;
    if (view) await this.replace({ document, tool, arguments: session.arguments, view: view as View, ...(baseline && { baseline }) });
  }

  private async replace(session: Session): Promise<void> {
    this.stop();
    if (this.session?.uri) await vscode.window.tabGroups.close(tabsOf(this.session.uri));
    this.session = session;
    await this.refresh(session);
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.running?.cancel();
  }

  /** Shows the output first, and then the same with its verdicts, which take longer. */
  private async refresh(session: Session): Promise<void> {
    const { token } = (this.running = new vscode.CancellationTokenSource());
    const settings = vscode.workspace.getConfiguration("ll-analyzer");
    const folder = settings.get<string>("llvm.bin")?.trim();
    const { tool, view } = session;
    const params = { tool, view, arguments: session.arguments, llvmBin: folder ? expandHome(folder) : null, timeout: settings.get<number>("pipeline.timeout") };
    for (const validate of [false, true]) {
      const answer = await this.log.request<Answer>("pipeline", session.document, { ...params, validate }, token).catch(() => null);
      if (!answer || token.isCancellationRequested) return;
      await this.show(session, answer);
      if (!answer.awaitsVerdicts) return;
    }
  }

  private async show(session: Session, answer: Answer): Promise<void> {
    const { document, tool, view } = session;
    if (tool === "llc" && view !== "history" && !answer.failed) session.baseline ??= answer.text;
    const ending = view === "history" ? "diff" : tool === "llc" ? "s" : "ll";
    const name = `${path.parse(document.uri.path).name} (${tool}).${ending}`;
    const uri = this.panes.set(name, view, answer.text);
    const before = answer.failed ? answer.text : (answer.before ?? session.baseline ?? "");
    const original = view === "diff" ? this.panes.set(name, "before", before) : undefined;
    if (session.uri) return;
    session.uri = uri;
    const own = vscode.window.visibleTextEditors.find((it) => it.document === document)?.viewColumn ?? vscode.ViewColumn.One;
    const options = { viewColumn: own + 1, preserveFocus: true, preview: false };
    if (original) await vscode.commands.executeCommand("vscode.diff", original, uri, name, options);
    else await vscode.window.showTextDocument(uri, options);
  }
}
