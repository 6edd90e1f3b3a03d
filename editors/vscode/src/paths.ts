// Paths from the user's settings, and the place of the server that comes with the extension.

import { homedir } from "node:os";
import * as path from "node:path";

/** Expands a leading `~`, as a shell would. */
export function expandHome(setting: string): string {
  return /^~($|[/\\])/.test(setting) ? path.join(homedir(), setting.slice(1)) : setting;
}

/** `scripts/package-vscode` puts it there. */
export function bundledServer(extension: string): string {
  return path.join(extension, "server", process.platform === "win32" ? "ll-analyzer.exe" : "ll-analyzer");
}
