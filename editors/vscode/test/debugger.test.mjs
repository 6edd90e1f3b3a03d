// The debugger as a user meets it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";

const editor = await Editor.start();
const { page } = editor;
after(() => editor.stop());

test("F5 stops at a breakpoint, steps, shows a value and stops at undefined behaviour", async () => {
  await editor.quickOpen("bug.ll", "bug.ll");
  await page.locator(".tab.active", { hasText: "bug.ll" }).waitFor();
  await editor.goTo(29, 1);
  await page.locator(".codelens-decoration", { hasText: "Debug" }).waitFor();
  await page.keyboard.press("F9");
  await page.keyboard.press("F5");
  await page.locator(".debug-top-stack-frame-line").waitFor();
  await page.keyboard.press("F11");
  await page.locator(".debug-variables .monaco-list-row", { hasText: /%count.*4/ }).waitFor();
  await page.locator(".view-line", { hasText: /define.i32.@sum/ }).getByText("count").hover();
  await page.locator(".debug-hover-widget", { hasText: "4" }).waitFor();
  await page.mouse.move(0, 0);
  await page.keyboard.press("F5");
  await page.locator(".exception-widget", { hasText: "out of bounds" }).waitFor();
  await page.keyboard.press("Shift+F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});

const lens = (title) => page.locator(".codelens-decoration a", { hasText: title });
const printed = (text) => page.locator(".repl .value", { hasText: text });

test("the lenses run and debug the unsaved buffer", async () => {
  await editor.open("bug.ll");
  await editor.goToMatch(/@numbers, i64 4/);
  await page.keyboard.press("Backspace");
  await page.keyboard.type("2");
  await lens("Debug").click();
  await page.locator(".debug-top-stack-frame-line").waitFor();
  await page.keyboard.press("F5");
  await printed(/^6/).waitFor();
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });

  // "Run" passes the breakpoint.
  await editor.goToMatch(/@numbers, i64 4/);
  await page.keyboard.press("Backspace");
  await page.keyboard.type("3");
  await lens("Run").click();
  await printed(/^10/).waitFor();
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  assert.match(editor.saved(), /@numbers, i64 4/);
});

test("another function asks for its arguments", async () => {
  await editor.goTo(11, 1);
  await editor.command("Run Function");
  await page.locator(".quick-input-widget", { hasText: "IR constants" }).locator("input[type=text]").fill("@numbers, 1");
  await page.keyboard.press("Enter");
  await printed("i32 3").waitFor();
});

test("a wrong pair is debugged on its counterexample", async () => {
  await editor.quickOpen("pair.ll", "pair.ll");
  await page.locator(".squiggly-warning").first().waitFor();
  await editor.goTo(10, 13);
  await editor.showActions("Drop `nuw`");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.locator(".debug-variables .monaco-list-row", { hasText: /%x.*-1/ }).waitFor();
  await page.keyboard.press("Shift+F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});
