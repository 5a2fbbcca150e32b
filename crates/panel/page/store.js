// The page's copy of the server's state, and the edits that are on their way to it.

import { asRefusal, json } from "./api.js";

/** @import { Refusal } from "./api.js" */
/** @import { Edit, Action, Project, State, Value, Values } from "./types.js" */

/** Milliseconds between looks at the state, which a render, a key or another tab can change. */
const POLL = 400;

/** @type {Project} */
export const project = await json("project");

/** @type {State} */
export let state = await json("state");

/**
 * Why the last edit of a parameter was refused, by its name. Undo and redo have the name "".
 * @type {Map<string, Refusal>}
 */
export const refusals = new Map();

/** @type {(() => void)[]} */
const listeners = [];

/**
 * The edits that wait for an answer. Only the first of them has been sent.
 * @type {Edit[]}
 */
const edits = [];

/** It counts the changes that this page has made, so that an older answer never hides a newer one. */
let changes = 0;

/** @param {() => void} listener It is called now, and after each change. */
export function watch(listener) {
  listeners.push(listener);
  listener();
}

/** @param {State} next */
function publish(next) {
  state = next;
  for (const listener of listeners) listener();
}

/**
 * @param {string} name
 * @returns {Value}
 */
export function value(name) {
  return state.values[name] ?? { text: "", origin: "default", presetText: null, hasTrack: false };
}

/**
 * The newest text that the user has asked for, even if the server has not answered yet.
 * @param {string} name
 */
export function wantedText(name) {
  const texts = edits.map((edit) => (edit.action === "set" ? edit.values[name] : null));
  return texts.findLast((text) => typeof text === "string") ?? value(name).text;
}

/**
 * @param {Values} values
 * @param {string} [gesture] Edits with the same gesture are undone together, and only the newest waits its turn.
 */
export function set(values, gesture) {
  const last = edits.at(-1);
  if (edits.length > 1 && gesture && last?.action === "set" && last.gesture === gesture) edits.pop();
  edit({ action: "set", values, gesture });
}

/** Forgets the texts that the server has refused, so that their fields show the values in force again. */
export function discardRefused() {
  refusals.clear();
  publish(state);
}

/** @param {Edit} next */
export async function edit(next) {
  if (edits.push(next) > 1) return;
  for (let first = edits[0]; first; first = edits[0]) {
    const names = first.action === "set" ? Object.keys(first.values) : [""];
    let answer = state;
    changes += 1;
    try {
      answer = await json("edit", first);
      for (const name of first.action === "set" ? ["", ...names] : [...refusals.keys()]) refusals.delete(name);
    } catch (error) {
      for (const name of names) refusals.set(name, asRefusal(error));
    }
    changes += 1;
    edits.shift();
    publish(answer);
  }
}

/** @param {Action} action */
export async function send(action) {
  /** @type {State} */
  const answer = await json("action", action);
  changes += 1;
  publish(answer);
}

async function poll() {
  const before = changes;
  /** @type {State | null} */
  const answer = await json("state").catch(() => null);
  const isNews = answer && JSON.stringify(answer) !== JSON.stringify(state);
  if (isNews && changes === before && edits.length === 0) publish(answer);
  setTimeout(poll, POLL);
}

setTimeout(poll, POLL);
