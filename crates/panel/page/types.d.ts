// What the server sends. `src/state.rs` and `src/panel.rs` write it.

export interface Project {
  title: string;
  output: string | null;
  /** A camera has none. */
  timeline: Timeline | null;
  params: Param[];
}

/** In seconds. */
export interface Timeline {
  length: number;
  period: number;
  transition: Span | null;
}

export type Span = [start: number, end: number];

export type Param = { name: string; help: string; group: string; isCommon: boolean; default: string } & (
  | { kind: "number"; min: number; max: number; unit: string }
  | { kind: "choice"; choices: { name: string; help: string }[] }
  | { kind: "color" | "switch" | "preset" | "code" | "text" | "file" }
);

export interface Value {
  text: string;
  origin: "user" | "preset" | "default";
  presetText: string | null;
  hasTrack: boolean;
}

export interface Cue {
  text: string;
  time: number;
}

export type Rendering =
  | { status: "running"; done: number; total: number | null }
  | { status: "written"; warnings: string[] }
  | { status: "cancelled" }
  | { status: "failed"; error: string };

export interface State {
  values: Record<string, Value>;
  cues: { list: Cue[]; spans: Span[] } | null;
  canUndo: boolean;
  canRedo: boolean;
  commandLine: string;
  launchLine: string | null;
  presets: string[];
  warnings: string[];
  isBypassed: boolean;
  rendering: Rendering | null;
}

/** `null` resets a value. */
export type Values = Record<string, string | null>;

export type Edit = { action: "set"; values: Values; gesture?: string } | { action: "undo" | "redo" };

export type Action =
  | { action: "save"; name: string; replaces: boolean }
  | { action: "render"; replaces: boolean }
  | { action: "cancel" | "trigger" }
  | { action: "bypass"; on: boolean };
