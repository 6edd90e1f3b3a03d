// The server's process, and the status item that says what it is doing.

import { execFile } from "node:child_process";
import { access, chmod, constants } from "node:fs/promises";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, State, type StaticFeature } from "vscode-languageclient/node";
import { bundledServer, expandHome } from "./paths";

const MOST_RESTARTS = 3;

export const BITCODE_SCHEME = "ll-analyzer-bitcode";
/**
 * Not `git:` and the like: an old revision would add its errors and definitions to the workspace's.
 * The menus in package.json list these too, and `vscode-remote`, which is `file` as a remote window sees it.
 */
const SCHEMES = ["file", "untitled", BITCODE_SCHEME];

/** Whether the server is told about a document. */
export function isServed(document: vscode.TextDocument): boolean {
  return document.languageId === "llvm" && SCHEMES.includes(document.uri.scheme);
}

interface Status {
  uri: string;
  state: "analyzing" | "ready" | "failed";
}

/** Tells the server that the commands of its code lenses and actions exist here. */
const extensionFeature: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { llAnalyzer: true, llAnalyzerTests: true };
  },
  initialize: () => undefined,
  clear: () => undefined,
  getState: () => ({ kind: "static" }),
};

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("ll-analyzer");
  private readonly analyzed = new vscode.EventEmitter<string>();
  /** Fires with a document's URI when its analyses are up to date. */
  readonly onAnalyzed = this.analyzed.event;

  private readonly item = vscode.window.createStatusBarItem("ll-analyzer", vscode.StatusBarAlignment.Right);
  private readonly states = new Map<string, Status["state"]>();
  private readonly subscriptions: { dispose(): unknown }[];
  private current: LanguageClient | undefined;
  private command = "";
  private failure: string | undefined;
  private restarting = Promise.resolve();

  constructor(private readonly extension: vscode.Uri) {
    this.item.name = "ll-analyzer";
    this.subscriptions = [
      this.log,
      this.item,
      this.analyzed,
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.showStatus();
      }),
      vscode.workspace.onDidCloseTextDocument((document) => this.states.delete(document.uri.toString())),
    ];
  }

  get client(): LanguageClient | undefined {
    return this.current?.isRunning() ? this.current : undefined;
  }

  /** The binary, once it is known to run. */
  async binary(): Promise<string> {
    await this.restarting;
    if (this.failure) throw new Error(this.failure);
    return this.command;
  }

  restart(): Promise<void> {
    this.restarting = this.restarting.then(() => this.stop()).then(() => this.start());
    return this.restarting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.current = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.appendLine(`The server did not stop cleanly: ${String(error)}`);
    });
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async start(): Promise<void> {
    const chosen = vscode.workspace.getConfiguration("ll-analyzer").get<string>("server.path")?.trim();
    const command = (this.command = chosen ? expandHome(chosen) : bundledServer(this.extension.fsPath));
    this.failure = undefined;
    try {
      // A package that was made on Windows has no permission bits.
      if (!chosen) await access(command, constants.X_OK).catch(() => chmod(command, 0o755));
      const { stdout } = await promisify(execFile)(command, ["--version"], { timeout: 10_000 });
      if (!stdout.startsWith("ll-analyzer ")) throw new Error("it is another program");
      this.log.appendLine(`${stdout.trim()} (${command})`);
      this.current = this.connect(command);
      await this.current.start();
      this.showStatus();
    } catch (error) {
      this.log.appendLine(String(error));
      const remedy = chosen ? "Correct or clear" : "Reinstall the extension, or name another binary in";
      void this.fail(`ll-analyzer could not run ${command}: ${cause(error)}. ${remedy} the setting ll-analyzer.server.path.`);
    }
  }

  private connect(command: string): LanguageClient {
    let crashes = 0;
    const client = new LanguageClient(
      "ll-analyzer",
      { command, args: ["--stdio"] },
      {
        documentSelector: SCHEMES.map((scheme) => ({ scheme, language: "llvm" })),
        outputChannel: this.log,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (++crashes <= MOST_RESTARTS) return { action: CloseAction.Restart, handled: true };
            void this.fail(`ll-analyzer crashed ${crashes} times. Read its log, then restart it.`);
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
    client.registerFeature(extensionFeature);
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "ll-analyzer.running", newState === State.Running);
    });
    client.onNotification("ll-analyzer/status", (status: Status) => {
      const uri = vscode.Uri.parse(status.uri).toString();
      this.states.set(uri, status.state);
      this.showStatus();
      if (status.state !== "analyzing") this.analyzed.fire(uri);
    });
    return client;
  }

  private async fail(message: string): Promise<void> {
    this.failure = message;
    this.showStatus();
    const choice = await vscode.window.showErrorMessage(message, "Open Setting", "Restart", "Show Log");
    if (choice === "Restart") await this.restart();
    if (choice === "Show Log") this.log.show();
    if (choice === "Open Setting") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "ll-analyzer.server.path");
    }
  }

  private showStatus(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !isServed(document)) {
      this.item.hide();
      return;
    }
    const looks = {
      analyzing: { icon: "sync~spin", tooltip: "Analyzing this file" },
      ready: { icon: "check", tooltip: "This file has been analyzed" },
      failed: { icon: "warning", tooltip: "An analysis failed on this file; the log says why" },
    };
    const { icon, tooltip } = this.failure
      ? { icon: "error", tooltip: this.failure }
      : looks[this.states.get(document.uri.toString()) ?? "analyzing"];
    this.item.text = `$(${icon}) ll-analyzer`;
    this.item.tooltip = tooltip;
    this.item.command = this.failure ? "ll-analyzer.restart" : "ll-analyzer.showLog";
    this.item.show();
  }
}

function cause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return "there is no such file";
  if (code === "EACCES") return "it is not an executable file";
  return error.message.split("\n", 1).join("");
}
