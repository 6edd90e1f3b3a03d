// Starts `ll-analyzer test`, and reads its report.

import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import * as vscode from "vscode";
import { expandHome } from "./paths";

export interface Failure {
  line: number;
  column: number;
  message: string;
  expected: string | null;
  actual: string | null;
}

export interface Report {
  outcome: "passed" | "updated" | "unchanged" | "expected-failure" | "unsupported" | "skipped" | "failed" | "unexpected-pass" | "refused";
  reason: string | null;
  failures: Failure[];
  output: string | null;
  /** The file with its new checks. */
  text?: string;
}

export interface Invocation {
  uri: vscode.Uri;
  options?: string[];
  input?: string;
  token: vscode.CancellationToken;
}

/** A `RUN:` line is a shell command by the file's author, so it runs only in a trusted workspace. */
export async function runTest(binary: string, { uri, options = [], input = "", token }: Invocation): Promise<Report> {
  if (!vscode.workspace.isTrusted) throw new Error("Tests run only in a trusted workspace.");
  if (uri.scheme !== "file") throw new Error("Save the test as a file first.");
  const settings = vscode.workspace.getConfiguration("ll-analyzer", uri);
  const folder = settings.get<string>("llvm.bin")?.trim();
  const version = settings.get<number | null>("llvm.version");
  const llvm = [...(folder ? ["--llvm-bin", expandHome(folder)] : []), ...(version ? ["--llvm", String(version)] : [])];
  const child = spawn(binary, ["test", "--format", "json", ...llvm, ...options, "--", uri.fsPath]);
  const cancellation = token.onCancellationRequested(() => child.kill());
  const ended = new Promise((resolve, reject) => child.on("error", reject).on("close", resolve));
  // If it ends before it has read its input, its standard error says why.
  child.stdin.on("error", () => undefined).end(input);
  try {
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
    if (!stdout) throw new Error(stderr.trim() || "The test was stopped.");
    return JSON.parse(stdout) as Report;
  } finally {
    cancellation.dispose();
  }
}
