// Real VS Code (code-server) with the packaged extension, driven through Chromium.

import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const root = path.resolve(import.meta.dirname, "../../..");
const codeServer = path.join(root, ".tools/share/code-server/out/node/entry.js");

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.colorTheme": "Default Dark Modern",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
};

export class Editor {
  file = "tour.ll";

  /** Opens a copy of `examples/`, with the tour in front. */
  static async start({ settings = {}, viewport = { width: 1280, height: 800 }, scale = 1, files = {} } = {}) {
    const editor = new Editor();
    editor.home = fs.mkdtempSync(path.join(tmpdir(), "ll-analyzer-"));
    editor.folder = path.join(editor.home, "examples");
    fs.cpSync(path.join(root, "examples"), editor.folder, { recursive: true });
    for (const [name, content] of Object.entries(files)) editor.write(name, content);
    for (const command of ["init -q", "add tour.ll", "-c user.name=test -c user.email=test@example.com commit -qm tour"]) {
      execFileSync("git", command.split(" "), { cwd: editor.folder });
    }
    fs.mkdirSync(path.join(editor.home, "User"));
    fs.writeFileSync(path.join(editor.home, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
    fs.mkdirSync(path.join(editor.home, "Machine"));
    editor.configureMachine({});
    fs.mkdirSync(path.join(editor.folder, ".vscode"));
    editor.configure({});
    try {
      const host = await editor.serve();
      editor.browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
      editor.page = await editor.browser.newPage({ viewport, deviceScaleFactor: scale });
      editor.page.setDefaultTimeout(Number(process.env.LL_ANALYZER_WAIT_MS ?? 60_000));
      const payload = JSON.stringify([["openFile", `vscode-remote://${host}${editor.folder}/tour.ll`]]);
      await editor.page.goto(`http://${host}/?folder=${editor.folder}&payload=${payload}`);
      // With a file to open in its address, a reload would restore no editors.
      await editor.page.evaluate(`history.replaceState(null, "", ${JSON.stringify(`/?folder=${editor.folder}`)})`);
      await editor.analyzed();
      return editor;
    } catch (error) {
      await editor.stop();
      throw error;
    }
  }

  async serve() {
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", HOME: this.home, XDG_CONFIG_HOME: this.home, XDG_DATA_HOME: this.home };
    const common = [codeServer, "--user-data-dir", this.home];
    execFileSync(process.execPath, [...common, "--install-extension", process.env.LL_ANALYZER_VSIX], { env });
    const disabled = ["telemetry", "update-check", "proxy", "getting-started-override", "workspace-trust"];
    const options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", ...disabled.map((it) => `--disable-${it}`)];
    this.process = spawn(process.execPath, [...common, ...options], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    // It has its own process group, so an interrupted run must end it too.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => this.stop().finally(() => process.exit(1)));
    return new Promise((resolve, reject) => {
      this.process.on("exit", () => reject(new Error("code-server ended before it listened")));
      createInterface(this.process.stdout).on("line", (line) => {
        const host = /listening on http:\/\/([\d.:]+)/.exec(line)?.[1];
        if (host) resolve(host);
      });
    });
  }

  async stop() {
    await this.browser?.close();
    // The whole group, which holds the extension host and the language server.
    if (this.process?.exitCode === null) process.kill(-this.process.pid, "SIGKILL");
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Sets the workspace's settings. */
  configure(settings) {
    fs.writeFileSync(path.join(this.folder, ".vscode/settings.json"), JSON.stringify(settings));
  }

  /** Sets the user's own settings, which a remote window keeps for each machine. */
  configureMachine(settings) {
    fs.writeFileSync(path.join(this.home, "Machine/settings.json"), JSON.stringify(settings));
  }

  write(name, content) {
    fs.writeFileSync(path.join(this.folder, name), content);
  }

  /** Opens a file of the folder in the active group. */
  async open(name) {
    await this.quickOpen(name, name);
    await this.page.locator(".editor-group-container.active .tab.active", { hasText: name }).waitFor();
    this.file = name;
  }

  async closeOtherGroups() {
    const groups = this.page.locator(".editor-group-container");
    await groups.nth(1).locator(".tab.active").click({ button: "middle" });
    await groups.nth(1).waitFor({ state: "detached" });
    await groups.locator(".tab.active").click();
  }

  analyzed() {
    return this.page.locator(".statusbar-item", { hasText: "ll-analyzer" }).locator(".codicon-check").waitFor();
  }

  /** A view that is still opening takes the focus, which closes the box. It is then opened again. */
  async quickOpen(query, row, tries = 4) {
    const timeout = 15_000;
    try {
      await this.page.keyboard.press("Control+P");
      await this.page.locator(".quick-input-box input").fill(query, { timeout });
      await this.page.locator(".quick-input-list .monaco-list-row.focused", { hasText: row }).waitFor({ timeout });
    } catch (error) {
      if (tries === 1) throw error;
      await this.page.keyboard.press("Escape");
      return this.quickOpen(query, row, tries - 1);
    }
    await this.page.keyboard.press("Enter");
  }

  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  /** The file that was opened last, as it was last saved. */
  saved() {
    return fs.readFileSync(path.join(this.folder, this.file), "utf8");
  }

  /** Waits for an edit, then saves it and returns the text. */
  async save() {
    await this.page.locator(".tab.dirty").waitFor();
    await this.page.keyboard.press("Control+S");
    await this.page.locator(".tab.dirty").waitFor({ state: "detached" });
    return this.saved();
  }

  async goTo(line, column) {
    await this.quickOpen(`:${line}:${column}`, String(line));
    await this.cursorIs(line);
  }

  cursorIs(line) {
    return this.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();
  }

  /** Puts the cursor at the end of the first match. */
  async goToMatch(pattern) {
    const match = pattern.exec(this.saved());
    const lines = this.saved().slice(0, match.index + match[0].length).split("\n");
    await this.goTo(lines.length, lines.at(-1).length + 1);
  }

  /** Puts the cursor on the first diagnostic with this code, as the command line reports it. */
  async goToDiagnostic(code) {
    const server = path.join(root, "editors/vscode/server/ll-analyzer");
    const report = execFileSync(server, ["check", "--format", "json", "-"], { input: this.saved(), encoding: "utf8" });
    const { line, column } = report.trim().split("\n").map(JSON.parse).find((found) => found.code === code);
    await this.goTo(line, column);
    return line;
  }

  /** Opens the menu of code actions until it has this row. A request may come too early, or lose the focus. */
  async showActions(title, tries = 4) {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    try {
      await this.page.keyboard.press("Control+.");
      await row.waitFor({ timeout: 15_000 });
    } catch (error) {
      if (tries === 1) throw error;
      await this.page.keyboard.press("Escape");
      await this.command("View: Focus Active Editor Group");
      return this.showActions(title, tries - 1);
    }
    return row;
  }

  async hover(text) {
    await this.page.keyboard.press("Control+K");
    await this.page.keyboard.press("Control+I");
    await this.page.locator(".monaco-hover", { hasText: text }).waitFor();
  }

  get graph() {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }
}
