// The debugger as a user meets it.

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
  await page.keyboard.press("F5");
  await page.locator(".exception-widget", { hasText: "out of bounds" }).waitFor();
});
