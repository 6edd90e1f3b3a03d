// A real log of `opt -O2`, with a miscompile planted from its first InstCombine on.

import { execFileSync, spawnSync } from "node:child_process";

const SOURCE = "void note(int);\nint scale(int *p, int x) {\n  int y = x * 8;\n  if (y > *p)\n    note(y);\n  return y + *p;\n}\n";
const flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-", "-xc", "-"];
const input = execFileSync("clang-22", flags, { input: SOURCE });
const { stderr } = spawnSync("opt-22", ["-O2", "-print-changed", "-print-module-scope", "-disable-output"], { input, encoding: "utf8" });

export const LOG = stderr.replaceAll("shl nsw i32 %x, 3", "shl nsw i32 %x, 2");

export async function showWrongStep(editor) {
  const { page } = editor;
  await editor.open("passes.ll");
  await editor.command("Show Pass History");
  await page.locator(".monaco-list-row", { hasText: "InstCombinePass" }).first().waitFor();
  await editor.command("Find First Wrong Step");
  await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await page.locator(".monaco-list-row", { hasText: /InstCombinePass.*wrong/ }).waitFor();
  await editor.command("Notifications: Clear All");
}
