// The extension as a user meets it. server/tests/editors.rs packages it and starts this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";

const SOURCE = "int twice(int x) {\n  int y = x * 2;\n  return y + 1;\n}\n";
const LABELS = "define void @f() {\n  \nexit.early:\n  ret void\nexit:\n  ret void\n}\n";

/** A function far wider and taller than the panel, and one with six nested loops. */
function graphs() {
  const cases = Array.from({ length: 40 }, (_, index) => index);
  const levels = [0, 1, 2, 3, 4, 5];
  return [
    "define void @wide(i32 %x) {\nentry:",
    `  switch i32 %x, label %tail0 [${cases.map((it) => ` i32 ${it}, label %case${it}`).join("")} ]`,
    ...cases.map((it) => `case${it}:\n  br label %tail0`),
    ...cases.map((it) => `tail${it}:\n  br label %tail${it + 1}`),
    "tail40:\n  ret void\n}\ndefine void @nested(i1 %c) {\nentry:\n  br label %head0",
    ...levels.map((it) => `head${it}:\n  br label %${it < 5 ? `head${it + 1}` : "latch5"}`),
    ...levels.map((it) => `latch${it}:\n  br i1 %c, label %head${it}, label %${it > 0 ? `latch${it - 1}` : "exit"}`),
    "exit:\n  ret void\n}\n",
  ].join("\n");
}

const assemble = (input) => execFileSync("llvm-as-22", { input });
const files = {
  "twice.c": SOURCE,
  "labels.ll": LABELS,
  "graphs.ll": graphs(),
  "unopened.ll": "define void @_ZN4util6hiddenEi(i32) {\n  ret void\n}\n",
  "packed.bc": assemble("define i8 @packed() {\n  ret i8 7\n}\n"),
};
const editor = await Editor.start({ files });
execFileSync("clang-22", ["-g", "-O1", "-S", "-emit-llvm", "twice.c"], { cwd: editor.folder });
const { page } = editor;
const tour = editor.saved();
after(() => editor.stop());

const definitions = (text) => text.match(/^define /gm).length;
const assertValid = (input) => execFileSync("llvm-as-22", ["-disable-output"], { input });

const graphButton = page.locator(".editor-actions").getByRole("button", { name: "Show Control-Flow Graph" });
const shownLine = (text) => page.locator(".view-line", { hasText: text });

/** Waits until the marked block has this name, and checks that it can be seen. */
async function assertInView(name) {
  const block = editor.graph.locator(".block.current", { hasText: name });
  const isInView = await block.evaluate((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const { innerWidth, innerHeight } = element.ownerDocument.defaultView;
    return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  });
  assert.ok(isInView, name);
}

/** The least contrast, as WCAG counts it, between a text of the graph and the fill of a block or a loop. */
function leastContrast(svg) {
  const view = svg.ownerDocument.defaultView;
  const canvas = new view.OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (...layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((it) => linear(it / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const fills = (selector) => [...svg.querySelectorAll(selector)].map((it) => view.getComputedStyle(it).fill);
  const loops = [view.getComputedStyle(svg).getPropertyValue("--vscode-editor-background"), ...fills(".cluster path")];
  const grounds = [luminance(...loops), luminance(...loops, fills(".block path")[0])];
  const inks = fills("text").map((it) => luminance(it));
  return Math.min(...inks.flatMap((a) => grounds.map((b) => (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05))));
}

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
  // The button is the diff's own, where no timer takes it away, and the graph's is not offered there.
  const apply = page.locator(".editor-actions").getByRole("button", { name: "Apply" });
  await apply.waitFor();
  assert.equal(await graphButton.count(), 0);
  await apply.click();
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

test("the graph opens at the entry, follows the cursor and forgets the last function's scroll position", async () => {
  await editor.graph.getByLabel("Dominator tree").uncheck();
  await editor.closeOtherGroups();
  await editor.open("graphs.ll");
  await editor.command("Show Control-Flow Graph");
  await assertInView("%entry");
  await editor.goToMatch(/^tail40/m);
  await assertInView("%tail40");
  await editor.goToMatch(/^define void @nested/m);
  await editor.graph.locator("#title", { hasText: "@nested" }).waitFor();
  await assertInView("%entry");
});

test("nested loops can be read in every kind of theme", async () => {
  const themes = { "Default Light Modern": "light", "Default High Contrast": "high-contrast", "Default High Contrast Light": "high-contrast-light", "Default Dark Modern": "dark" };
  for (const [theme, kind] of Object.entries(themes)) {
    editor.configure({ "workbench.colorTheme": theme });
    await editor.graph.locator(`body[data-vscode-theme-kind="vscode-${kind}"]`).waitFor();
    const contrast = await editor.graph.locator("svg").evaluate(leastContrast);
    assert.ok(contrast >= 7, `${theme}: ${contrast}`);
  }
});

test("the graph comes back after a reload", async () => {
  await Promise.all([page.waitForEvent("load"), editor.command("Reload Window")]);
  await editor.graph.locator(".block.current").waitFor();
  await editor.closeOtherGroups();
});

test("Enter keeps what was typed, and the exact match is first", async () => {
  await editor.open("labels.ll");
  await editor.goTo(2, 3);
  await page.keyboard.type("br label %exit", { delay: 30 });
  await page.locator(".suggest-widget .monaco-list-row", { hasText: "%exit.early" }).waitFor();
  await page.locator(".suggest-widget .monaco-list-row.focused[data-index='0']", { hasText: /^%exit(?!\.)/ }).waitFor();
  await page.keyboard.press("Enter");
  assert.match(await editor.save(), /\n {2}br label %exit\n\s*\nexit\.early:/);
});

test("inlay hints are whole, and their tooltip has the rest", async () => {
  editor.configure({ "ll-analyzer.inlayHints.attributes": true });
  const hint = shownLine("@f").locator("span span", { hasText: /\+\d+$/ });
  await hint.hover();
  await page.locator(".monaco-hover", { hasText: "willreturn" }).waitFor();
  editor.configure({});
});

test("symbol search finds an unopened function by either name", async () => {
  for (const query of ["util::hidden", "_ZN4util6"]) {
    await page.keyboard.press("Control+P");
    await page.locator(".quick-input-box input").fill(`#${query}`);
    await page.locator(".quick-input-list .monaco-list-row .label-name", { hasText: query }).waitFor();
    await page.keyboard.press("Escape");
  }
});

test("source and IR stand side by side, and F12 on !dbg goes to the source", async () => {
  await editor.open("twice.ll");
  await editor.analyzed();
  await editor.goToMatch(/ = shl /);
  await editor.command("Show Source of Instruction");
  const [ir, source] = [0, 1].map((index) => page.locator(".editor-group-container").nth(index));
  const marks = (group) => group.locator(".view-overlays [class*='TextEditorDecorationType']");
  await marks(source).waitFor();
  await editor.goToMatch(/^ {2}ret .*!d/m);
  await source.locator(".tab.active").click();
  await editor.goTo(3, 3);
  await marks(ir).nth(1).waitFor();
  await editor.goTo(2, 3);
  await editor.command("Show IR of Source Line");
  await marks(ir).nth(1).waitFor({ state: "detached" });
  await editor.closeOtherGroups();
  await editor.goToMatch(/^ {2}ret .*!d/m);
  await page.keyboard.press("F12");
  await page.locator(".tab.active", { hasText: "twice.c" }).waitFor();
  await editor.cursorIs(3);
});

test("bitcode opens as text that is analysed, cannot be edited and follows the file", async () => {
  await editor.open("packed.bc");
  await shownLine("@packed").waitFor();
  await editor.analyzed();
  await shownLine("@packed").click();
  await page.keyboard.type("x");
  await page.locator(".monaco-editor-overlaymessage", { hasText: "read-only" }).waitFor();
  editor.write("packed.bc", assemble("@rebuilt = global i8 0"));
  await shownLine("@rebuilt").waitFor();
  editor.configureMachine({ "ll-analyzer.llvm.bin": "~/nowhere" });
  await shownLine(`${editor.home}/nowhere`).waitFor();
});

test("an old revision from git has no graph button", async () => {
  await editor.open("tour.ll");
  await graphButton.waitFor();
  await editor.command("Git: Open File (HEAD)");
  await page.locator(".tab.active", { hasText: "(HEAD)" }).waitFor();
  await graphButton.waitFor({ state: "detached" });
  await page.keyboard.press("Control+W");
});

test("a mistyped code is reported", async () => {
  editor.configure({ "ll-analyzer.diagnostics.levels": { "dead-cod": "off" } });
  await page.locator(".notification-list-item", { hasText: "is not a diagnostic code" }).waitFor();
});

test("a wrong server path is named, with a way to the setting, and ~ works in it", async () => {
  await editor.open("labels.ll");
  editor.configure({ "ll-analyzer.server.path": "~/missing" });
  const message = page.locator(".notification-list-item", { hasText: `${editor.home}/missing: there is no such file` });
  await message.getByRole("button", { name: "Open Setting" }).waitFor();
  await graphButton.waitFor({ state: "detached" });
  symlinkSync(new URL("../server/ll-analyzer", import.meta.url), `${editor.home}/linked`);
  editor.configure({ "ll-analyzer.server.path": "~/linked" });
  await graphButton.waitFor();
  await editor.analyzed();
});
