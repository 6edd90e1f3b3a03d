// Notifications that quote a file.

import * as vscode from "vscode";

/** A notification makes a link of `[a](b)`. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

export function inform(text: string): void {
  void vscode.window.showInformationMessage(plain(text));
}

export function complain(error: unknown): void {
  void vscode.window.showErrorMessage(plain(error instanceof Error ? error.message : String(error)));
}
