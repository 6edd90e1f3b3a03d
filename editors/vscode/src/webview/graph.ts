// Lays out the server's Graphviz text, and reports clicks on blocks. graph.css gives it the theme.

import { instance } from "@viz-js/viz";
import type { FromWebview, GraphOptions, ToWebview } from "../messages";

declare function acquireVsCodeApi(): {
  postMessage(message: FromWebview): void;
  getState(): GraphOptions | undefined;
  setState(state: GraphOptions): void;
};

const ZOOM_STEP = 1.25;
/** Below this the text cannot be read, so a wide graph scrolls instead. */
const SMALLEST_FIT = 0.55;

const vscode = acquireVsCodeApi();
const graphviz = instance();
const view = element("graph", HTMLElement);
const dominators = element("dominators", HTMLInputElement);
const instructions = element("instructions", HTMLInputElement);

let drawn = "";
/** Undefined while the graph follows the panel's width. */
let zoom: number | undefined;

function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

async function receive(message: ToWebview): Promise<void> {
  const viz = await graphviz;
  if (message.kind === "cursor") {
    mark(message.block);
  } else if (message.kind === "notice") {
    view.textContent = message.text;
    element("title", HTMLElement).textContent = drawn = "";
  } else if (message.dot !== drawn) {
    element("title", HTMLElement).textContent = message.title;
    view.replaceChildren(viz.renderSVGElement((drawn = message.dot)));
    for (const tooltip of view.querySelectorAll("title")) tooltip.remove();
    for (const block of view.querySelectorAll<SVGElement>(".block")) block.tabIndex = 0;
    resize();
    mark(message.focus);
  }
}

/** Marks a block, and brings it to the middle unless all of it is in view. */
function mark(id: string): void {
  view.querySelector(".current")?.classList.remove("current");
  document.getElementById(id)?.classList.add("current");
  revealCurrent();
}

function revealCurrent(): void {
  const block = view.querySelector(".current");
  if (!block) return;
  const [inner, outer] = [block.getBoundingClientRect(), view.getBoundingClientRect()];
  const fits = inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
  if (!fits) block.scrollIntoView({ block: "center", inline: "center" });
}

/** Applies the zoom, and returns it. */
function resize(): number {
  const svg = view.querySelector("svg");
  if (!svg) return 1;
  const { width, height } = svg.viewBox.baseVal;
  const scale = zoom ?? Math.max(SMALLEST_FIT, Math.min(1.2, (view.clientWidth - 24) / width));
  svg.setAttribute("width", String(width * scale));
  svg.setAttribute("height", String(height * scale));
  return scale;
}

function zoomBy(factor: number | undefined): void {
  zoom = factor && resize() * factor;
  resize();
  if (!factor) revealCurrent();
}

function jump({ target }: Event): void {
  const block = target instanceof Element ? target.closest(".block") : null;
  if (block) vscode.postMessage({ kind: "jump", block: block.id });
}

function sendOptions(): void {
  const options = { dominators: dominators.checked, instructions: instructions.checked };
  vscode.setState(options);
  vscode.postMessage({ kind: "options", options });
}

window.addEventListener("message", (event: MessageEvent<ToWebview>) => {
  receive(event.data).catch((error: unknown) => (view.textContent = `No layout: ${String(error)}`));
});
// A new panel gets its size after its first graph.
window.addEventListener("resize", () => {
  resize();
  revealCurrent();
});
view.addEventListener("click", jump);
view.addEventListener("keydown", (event) => {
  if (event.key === "Enter") jump(event);
});
view.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(ZOOM_STEP ** -Math.sign(event.deltaY));
});
for (const [id, factor] of [["in", ZOOM_STEP], ["out", 1 / ZOOM_STEP], ["fit", undefined]] as const) {
  element(id, HTMLButtonElement).addEventListener("click", () => {
    zoomBy(factor);
  });
}
dominators.addEventListener("change", sendOptions);
instructions.addEventListener("change", sendOptions);

dominators.checked = vscode.getState()?.dominators ?? false;
instructions.checked = vscode.getState()?.instructions ?? true;
sendOptions();
