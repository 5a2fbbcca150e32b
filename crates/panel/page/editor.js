// The field of a formula or of keyframes, which marks an error at its place.

import { make, setText } from "./dom.js";
import { refusals, set, value, wantedText, watch } from "./store.js";

/** @import { Param } from "./types.js" */

/**
 * @param {Param} param
 * @param {string} id
 */
export function editor({ name, help }, id) {
  const area = make("textarea", { id, spellcheck: false, autocapitalize: "off" });
  // It lies behind the text area with the same text, and so has the mark in the same place.
  const backdrop = make("pre", { ariaHidden: "true" });
  const hint = make("p", { className: "hint" });
  const key = `draft ${name}`;
  let gesture = crypto.randomUUID();

  function mark() {
    const refusal = refusals.get(name);
    const [start, end] = refusal?.place ?? [0, 0];
    // The last space gives a mark at the end something to cover.
    const text = `${area.value} `;
    const after = refusal?.place ? Math.max(end, start + 1) : 0;
    backdrop.replaceChildren(text.slice(0, start), make("mark", {}, text.slice(start, after)), text.slice(after));
    area.ariaInvalid = String(Boolean(refusal));
  }

  /** A text that the server refuses is kept here, so that a reload does not lose it. */
  function submit() {
    sessionStorage.setItem(key, area.value);
    set({ [name]: area.value || (value(name).presetText && name === "formula" ? "" : null) }, gesture);
    mark();
  }

  area.oninput = submit;
  area.onblur = () => {
    gesture = crypto.randomUUID();
  };
  const draft = sessionStorage.getItem(key);
  watch(() => {
    const { presetText, text } = value(name);
    if (!refusals.has(name) && area.value !== wantedText(name)) area.value = wantedText(name);
    if (area.value === text) sessionStorage.removeItem(key);
    setText(hint, presetText && name === "keyframes" ? `${help}. The preset has ${presetText}` : help);
    mark();
  });
  if (draft !== null && draft !== area.value) {
    area.value = draft;
    submit();
  }
  return [make("div", { className: "code" }, backdrop, area), hint];
}
