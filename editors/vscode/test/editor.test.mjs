// The extension as a user meets it. server/tests/editors.rs packages it and starts this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";

const editor = await Editor.start();
const { page } = editor;
const tour = editor.saved();
after(() => editor.stop());

const definitions = (text) => text.match(/^define /gm).length;
const assertValid = (input) => execFileSync("llvm-as-22", ["-disable-output"], { input });

async function assertOutlinedThenUndo() {
  const outlined = await editor.save();
  assert.equal(definitions(outlined), definitions(tour) + 1);
  assertValid(outlined);
  await page.keyboard.press("Control+Z");
  assert.equal(await editor.save(), tour);
}

test("diagnostics appear, and dead code fades", async () => {
  await editor.goToDiagnostic("dead-code");
  await page.locator(".squiggly-inline-unnecessary").first().waitFor();
  await editor.goToMatch(/^ {2}%\S+ = add /m);
  await page.keyboard.type("?");
  await page.locator(".squiggly-error").first().waitFor();
  await page.keyboard.press("Control+Z");
  await page.locator(".squiggly-error").first().waitFor({ state: "detached" });
});

test("hover shows the state of an abstract attribute", async () => {
  await editor.goToMatch(/^define .*?@/m);
  await editor.hover("AAWillReturn");
  await page.keyboard.press("Escape");
});

test("the quick fix outlines, and one undo restores the text", async () => {
  await editor.goToDiagnostic("similar-region");
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: "Outline similar region" }).waitFor();
  await page.keyboard.press("Enter");
  await assertOutlinedThenUndo();
});

test("the preview changes nothing until it is applied", async () => {
  await editor.goToDiagnostic("similar-region");
  await editor.command("Preview Outlining");
  await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  assert.equal(await page.locator(".tab.dirty").count(), 0);
  await page.getByRole("button", { name: "Apply" }).click();
  await assertOutlinedThenUndo();
});

test("rename changes every use", async () => {
  await editor.goToMatch(/^ {2}%(?=\S+ = add )/m);
  await page.keyboard.press("F2");
  await page.locator("input.rename-input").fill("<b>größe</b>");
  await page.keyboard.press("Enter");
  const renamed = await editor.save();
  assert.ok(renamed.split('%"<b>größe</b>"').length > 2);
  assertValid(renamed);
});

test("the graph follows the cursor and shows names as text, and a click moves the cursor", async () => {
  await editor.command("Show Control-Flow Graph");
  await editor.graph.locator(".block.current", { hasText: '%"<b>größe</b>"' }).waitFor();
  const loop = await editor.goToDiagnostic("endless-loop");
  await editor.graph.locator(".cluster.endless").waitFor();
  await editor.graph.getByLabel("Dominator tree").check();
  await editor.graph.locator(".cluster").waitFor({ state: "detached" });

  const lines = editor.saved().split("\n");
  const header = lines.slice(0, loop).findLastIndex((it) => it.startsWith("define "));
  await editor.graph.locator("#b0").click();
  await editor.cursorIs(header + 2);
});

test("a missing server gets a message that says what to do", async () => {
  editor.configure({ "ll-analyzer.server.path": `${editor.home}/missing` });
  await page.locator(".notification-list-item", { hasText: "Correct or clear the setting" }).waitFor();
  editor.configure({});
  await editor.analyzed();
});
