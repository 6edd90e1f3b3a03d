// What the graph panel and its webview say to each other.

export interface GraphOptions {
  /** The dominator tree instead of the control-flow graph. */
  dominators: boolean;
  instructions: boolean;
}

export type ToWebview =
  | { kind: "graph"; title: string; dot: string; focus: string }
  | { kind: "cursor"; block: string }
  | { kind: "notice"; text: string };

export type FromWebview = { kind: "options"; options: GraphOptions } | { kind: "jump"; block: string };
