// Takes the pictures for the documentation. scripts/screenshots starts this.

import * as path from "node:path";
import { Editor } from "./editor.mjs";
import { LOG, showWrongStep } from "./passLog.mjs";

const settings = {
  "workbench.activityBar.location": "hidden",
  "workbench.layoutControl.enabled": false,
  "window.commandCenter": false,
  "breadcrumbs.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  "diffEditor.useInlineViewWhenSpaceIsLimited": false,
};
const editor = await Editor.start({ settings, viewport: { width: 1180, height: 580 }, scale: 1.5, files: { "passes.ll": LOG } });
const { page } = editor;

async function shoot(name, part = ".part.editor") {
  // Hints, tokens and animations have nothing to wait on.
  await page.waitForTimeout(2000);
  await page.locator(part).screenshot({ path: path.join(process.argv[2], `${name}.png`) });
}

try {
  await page.keyboard.press("Control+B");
  await editor.goToMatch(/^define .*@drain/m);
  await editor.hover("AAWillReturn");
  await shoot("hover");
  await page.keyboard.press("Escape");

  await editor.goToMatch(/^loop/m);
  await editor.command("Show Control-Flow Graph");
  await editor.graph.locator(".block.current").waitFor();
  await shoot("cfg");
  await editor.closeOtherGroups();

  await editor.goToDiagnostic("similar-region");
  await editor.command("Preview Outlining");
  await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await shoot("outline");

  await showWrongStep(editor);
  await shoot("history", ".monaco-workbench");
} finally {
  await editor.stop();
}
