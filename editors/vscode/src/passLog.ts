// The commands of a pass log, and the comparison of two builds.

import * as path from "node:path";
import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";
import { complain, inform } from "./notices";
import type { Panes } from "./panes";
import type { Server } from "./server";

export interface Step {
  step: number;
  pass: string;
  size: string;
  after: string[];
  position: Position;
  verdict: "correct" | "wrong" | "unknown" | "invalid" | null;
}

export interface History {
  function: string;
  position: Position;
  steps: Step[];
  current?: number | null;
  previous?: Position | null;
  next?: Position | null;
}

interface Sides {
  old: string;
  new: string;
}

interface Sighting {
  step: Step | null;
  position: Position;
}

interface Provenance {
  introduced: Sighting;
  changed: Sighting | null;
  removed: Sighting | null;
}

export class PassLog {
  constructor(
    private readonly server: Server,
    private readonly panes: Panes,
  ) {}

  async request<T>(method: string, document: vscode.TextDocument, params: object, token?: vscode.CancellationToken): Promise<T | null> {
    const client = this.server.client;
    if (!client) return null;
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const request = [`ll-analyzer/${method}`, { textDocument, ...params }] as const;
    return token ? client.sendRequest<T | null>(...request, token) : client.sendRequest<T | null>(...request);
  }

  async goToChange(editor: vscode.TextEditor, direction: "previous" | "next"): Promise<void> {
    const history = await this.historyAt(editor);
    const position = history?.[direction];
    if (position) goTo(editor, position);
    else if (history) inform(`${history.function} has no ${direction === "next" ? "later" : "earlier"} change in this log.`);
  }

  async diffWithPrevious(editor: vscode.TextEditor): Promise<void> {
    const history = await this.historyAt(editor);
    if (typeof history?.current === "number") await this.showStep(editor.document, history.current);
    else if (history) inform(`No pass has changed ${history.function} up to here.`);
  }

  /** Opens the diff at once, and puts the verdict above it when that is known. */
  async showStep(document: vscode.TextDocument, step: number): Promise<void> {
    const show = async (validate: boolean): Promise<{ uris: vscode.Uri[]; title: string } | undefined> => {
      const answer = await this.request<Step & Sides & { report: string[] }>("step", document, { step, validate });
      if (!answer) return undefined;
      const heading = answer.report.map((line) => `; ${line}\n`).join("");
      const key = `${document.uri.toString()} ${step}`;
      const uris = [this.panes.set("before.ll", key, heading + answer.old), this.panes.set("after.ll", key, heading + answer.new)];
      return { uris, title: answer.report[0] ?? answer.pass };
    };
    const shown = await show(false);
    if (!shown) return;
    await vscode.commands.executeCommand("vscode.diff", ...shown.uris, shown.title);
    await show(true);
  }

  async goToPass(editor: vscode.TextEditor, event: "introduced" | "removed"): Promise<void> {
    const provenance = await this.request<Provenance>("provenance", editor.document, at(editor));
    const sighting = provenance?.[event];
    if (!sighting) {
      inform(provenance ? "No pass in this log removes it." : "The cursor is not on an instruction of a pass log.");
      return;
    }
    goTo(editor, sighting.position);
    if (!sighting.step) {
      inform("It is in the first version of the function.");
      return;
    }
    const others = sighting.step.after.length > 0 ? `, or before it by ${sighting.step.after.join(", ")}` : "";
    inform(`It was ${event} by ${sighting.step.pass}${others}.`);
  }

  async extract(editor: vscode.TextEditor): Promise<void> {
    const content = await this.request<string>("extractDump", editor.document, at(editor)).catch(complain);
    if (content) await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "llvm", content }));
  }

  /** The file that is chosen is the old side. */
  async compareWith({ document }: vscode.TextEditor): Promise<void> {
    const other = await chooseFile(document.uri);
    if (!other) return;
    try {
      const open = vscode.workspace.textDocuments.find((it) => it.uri.toString() === other.toString());
      const old = open?.getText() ?? new TextDecoder().decode(await vscode.workspace.fs.readFile(other));
      const sides = await this.request<Sides>("compare", document, { old });
      if (!sides) return;
      const key = `${other.toString()} ${document.uri.toString()}`;
      const title = `${path.basename(other.path)} ↔ ${path.basename(document.uri.path)}`;
      await vscode.commands.executeCommand("vscode.diff", this.panes.set("old.ll", key, sides.old), this.panes.set("new.ll", key, sides.new), title);
    } catch (error) {
      complain(error);
    }
  }

  private async historyAt(editor: vscode.TextEditor): Promise<History | undefined> {
    const history = (await this.request<History[]>("history", editor.document, at(editor)))?.[0];
    if (!history) inform("The cursor is not in a dump of a pass log.");
    return history;
  }
}

function at({ selection }: vscode.TextEditor): { position: Position } {
  return { position: { line: selection.active.line, character: selection.active.character } };
}

export function goTo(editor: vscode.TextEditor, { line, character }: Position): void {
  editor.selection = new vscode.Selection(line, character, line, character);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function chooseFile(own: vscode.Uri): Promise<vscode.Uri | undefined> {
  const files = (await vscode.workspace.findFiles("**/*.ll", undefined, 2000)).filter((uri) => uri.toString() !== own.toString());
  const items = files.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri })).sort((a, b) => a.label.localeCompare(b.label));
  const choice = await vscode.window.showQuickPick([...items, { label: "Browse…", uri: undefined }], { placeHolder: "The older build" });
  if (!choice) return undefined;
  return choice.uri ?? (await vscode.window.showOpenDialog({ defaultUri: own, openLabel: "Compare" }))?.[0];
}
