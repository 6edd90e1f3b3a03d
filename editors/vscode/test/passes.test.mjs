// Pass logs and live pipelines, as a user meets them.

import * as path from "node:path";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";
import { LOG, showWrongStep } from "./passLog.mjs";

const TWICE = "define i32 @twice(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n";
const files = { "passes.ll": LOG, "twice.ll": TWICE, "older.ll": TWICE.replace("mul i32 %x, 2", "call i32 @slow(i32 %x)") };
const settings = { "diffEditor.useInlineViewWhenSpaceIsLimited": false, "editor.fontFamily": "DejaVu Sans Mono", "editor.fontSize": 13 };
const editor = await Editor.start({ files, settings });
const { page } = editor;
after(() => editor.stop());

const lines = LOG.split("\n");
const lineOf = (pattern) => lines.findIndex((line) => pattern.test(line)) + 1;
const shown = (text) => page.locator(".view-line", { hasText: text }).first().waitFor();

test("an instruction leads to the pass that introduced it", async () => {
  await editor.open("passes.ll");
  await editor.goTo(lines.findLastIndex((line) => line.includes(" = shl ")) + 1, 5);
  await editor.command("Which Pass Introduced This?");
  await page.locator(".notification-toast", { hasText: "introduced by InstCombinePass" }).waitFor();
  await editor.cursorIs(lineOf(/ = shl /));
});

test("a header has its size and verdict, and the breadcrumb names its pass", async () => {
  await editor.goTo(lineOf(/After InstCombinePass on scale \*/), 1);
  await page.locator(".monaco-breadcrumbs", { hasText: "After InstCombinePass on scale" }).waitFor();
  await shown(/InstCombinePass.*\+\d.-\d,.wrong/);
  await editor.command("Go to Previous Change of Function");
  await page.locator(".monaco-breadcrumbs", { hasText: "After InstCombinePass on scale" }).waitFor({ state: "detached" });
});

test("the history finds the wrong step, and shows its diff and counterexample", async () => {
  await showWrongStep(editor);
  await shown(/inputs/);
  if (process.env.LL_ANALYZER_PICTURES) await page.screenshot({ path: path.join(process.env.LL_ANALYZER_PICTURES, "history.png") });
});

test("a dump is extracted", async () => {
  await editor.open("passes.ll");
  await editor.command("Extract This Dump");
  await page.locator(".tab.active.dirty", { hasText: "source_filename" }).waitFor();
});

test("a pipeline runs live, follows an edit, and changes its view", async () => {
  await editor.open("twice.ll");
  await editor.command("Run opt Live");
  await page.locator(".quick-input-message", { hasText: "A pipeline" }).waitFor();
  await page.locator(".quick-input-box input").fill("instcombine");
  await page.keyboard.press("Enter");
  await shown(/shl.i32.%x,.1/);
  await shown(/@twice:.\+1.-1,.correct/);
  await editor.goToMatch(/%x, 2/);
  await page.keyboard.type("56");
  await shown(/shl.i32.%x,.8/);
  await editor.command("Choose View of Live Pane");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: /^history/ }).click();
  await shown(/InstCombinePass.on.@twice:.\+1.-1,.correct/);
  await editor.command("Choose View of Live Pane");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: /^diff/ }).click();
  await page.locator(".monaco-diff-editor .view-line", { hasText: /shl.i32.%x,.8/ }).waitFor();
  if (process.env.LL_ANALYZER_PICTURES) await page.screenshot({ path: path.join(process.env.LL_ANALYZER_PICTURES, "live.png") });
});

test("two builds are compared", async () => {
  await editor.open("twice.ll");
  await editor.command("ll-analyzer: Compare with");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: "older.ll" }).click();
  await shown(/calls:.slow.1.→.0/);
});
