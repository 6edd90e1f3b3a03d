// Running a test and updating its checks, as a user meets them.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";

const TEST = `; RUN: touch %S/made
; RUN: opt -S -passes=instsimplify %s | FileCheck %s
define i32 @f(i32 %x) {
; CHECK-LABEL: @f(
; CHECK-NEXT: ret i32 0
  %y = add i32 %x, 0
  ret i32 %y
}
`;

const editor = await Editor.start({ files: { "fold.ll": TEST }, settings: { "ll-analyzer.llvm.version": 22 } });
const { page } = editor;
const made = path.join(editor.folder, "made");
after(() => editor.stop());

test("opening and hovering a test runs nothing", async () => {
  await editor.open("fold.ll");
  await editor.analyzed();
  await editor.goTo(6, 4);
  await editor.hover("i32");
  await page.keyboard.press("Escape");
  await page.locator(".testing-run-glyph").waitFor();
  assert.ok(!fs.existsSync(made));
});

test("a failure shows the output at its directive", async () => {
  await editor.open("fold.ll");
  await editor.command("ll-analyzer: Run Test");
  await page.locator(".testing-run-glyph.codicon-testing-failed-icon").waitFor();
  await page.getByText(/ret.i32.%x.!=.ret.i32.0/).first().waitFor();
  assert.ok(fs.existsSync(made));
});

test("updated checks pass, in the Testing view", async () => {
  await editor.open("fold.ll");
  await editor.command("ll-analyzer: Update Checks");
  assert.match(await editor.save(), /CHECK-NEXT: +ret i32 \[\[X\]\]/);
  await editor.command("Test: Run All Tests");
  await editor.command("View: Show Testing");
  await page.locator(".test-explorer .monaco-list-row", { hasText: "fold.ll" }).locator(".codicon-testing-passed-icon").waitFor();
});

test("a reduction offers to update the checks that it makes stale", async () => {
  await editor.open("fold.ll");
  await editor.goToMatch(/%y = add/);
  await editor.analyzed();
  const deletion = await editor.showActions("Delete this");
  await deletion.click({ force: true });
  await page.locator(".notification-toast", { hasText: "may be stale" }).getByRole("button", { name: "Update Checks" }).click();
  await page.locator(".view-line", { hasText: /CHECK-NEXT:.*ret.i32.0/ }).first().waitFor();
});
