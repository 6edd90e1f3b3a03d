// Takes the pictures for the documentation. scripts/screenshots starts this.

import * as path from "node:path";
import { Editor } from "./editor.mjs";

const settings = {
  "workbench.activityBar.location": "hidden",
  "workbench.layoutControl.enabled": false,
  "window.commandCenter": false,
  "breadcrumbs.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  "diffEditor.useInlineViewWhenSpaceIsLimited": false,
};
const editor = await Editor.start({ settings, viewport: { width: 1180, height: 580 }, scale: 1.5 });
const { page } = editor;

async function shoot(name) {
  // Hints, tokens and animations have nothing to wait on.
  await page.waitForTimeout(2000);
  await page.locator(".part.editor").screenshot({ path: path.join(process.argv[2], `${name}.png`) });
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
} finally {
  await editor.stop();
}
