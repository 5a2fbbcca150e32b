// The keys that work anywhere on the page.

import { find } from "./dom.js";
import { showOriginal } from "./picture.js";

/** Fields that take letters, and have their own undo. */
const TEXT = "textarea, input:not([type]):not([readonly]), dialog *";

/** Space presses or opens these. */
const PRESSED = "button:not(.handle, .marker, [role=tab]), summary, select, input[type=checkbox], input[type=color]";

/** @param {((frames: number) => void) | null} step A camera has none. */
export function setUpKeys(step) {
  /** @param {string} id */
  const press = (id) => () => find(id).hidden || find(id).click();
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    o: () => showOriginal(true),
    " ": press(step ? "play" : "trigger"),
    c: press("add-cue"),
    b: press("bypass"),
    ",": () => step?.(-1),
    ".": () => step?.(1),
    "control z": press("undo"),
    "control shift z": press("redo"),
    "control y": press("redo"),
  };
  addEventListener("keydown", (event) => {
    const { target, altKey, shiftKey } = event;
    const [key, hasControl] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
    const action = actions[hasControl ? `control ${shiftKey ? "shift " : ""}${key}` : key];
    // No number has an O in it.
    const isFree = key === "o" && target instanceof Element && target.matches(".number");
    const takers = isFree ? "dialog" : hasControl ? TEXT : `${TEXT}, ${key === " " ? PRESSED : "select"}`;
    if (!action || altKey || (target instanceof Element && target.matches(takers))) return;
    event.preventDefault();
    if (!event.repeat || hasControl || ",.".includes(key)) action();
  });
  addEventListener("keyup", ({ key }) => key.toLowerCase() === "o" && showOriginal(false));
  addEventListener("blur", () => showOriginal(false));
}
