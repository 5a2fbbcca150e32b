// A control for each row of the table of parameters.

import { find, make, setText } from "./dom.js";
import { editor } from "./editor.js";
import { discardRefused, project, refusals, set, state, value, wantedText, watch } from "./store.js";

/** @import { Param } from "./types.js" */

/** A slider over a wider range than this is finest near its default. */
const LINEAR_RANGE = 2;

const ORIGINS = { user: "yours", preset: "preset", default: "default" };

/**
 * Keeps a field's value up to date, except while the user is working in it.
 * @param {HTMLInputElement} input
 * @param {string} name
 * @param {(text: string) => string} [shown]
 */
function follow(input, name, shown = (text) => text) {
  let last = "";
  watch(() => {
    const text = wantedText(name);
    const isInUse = input === document.activeElement && text === (input.dataset.sent ?? last);
    if (!isInUse && !refusals.has(name)) input.value = shown(text);
    last = text;
  });
}

/**
 * Sends each value of a slider or a picker. One drag is one step of undo.
 * @param {HTMLInputElement} input
 * @param {string} name
 * @param {() => string} text
 */
function sendWhileDragged(input, name, text) {
  let gesture = crypto.randomUUID();
  input.oninput = () => {
    input.dataset.sent = text();
    set({ [name]: input.dataset.sent }, gesture);
  };
  input.onchange = () => {
    gesture = crypto.randomUUID();
  };
}

/**
 * @param {string} name
 * @param {Partial<HTMLInputElement>} properties
 */
function textField(name, properties) {
  const input = make("input", { spellcheck: false, autocomplete: "off", ...properties });
  input.onchange = () => set({ [name]: input.value.trim() || null });
  // An angle in degrees becomes radians with more digits than the field has room for.
  /** @param {string} text */
  const shown = (text) => (input.inputMode === "decimal" ? String(Number(Number(text).toPrecision(6))) : text);
  input.onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    discardRefused();
    input.value = shown(wantedText(name));
  };
  follow(input, name, shown);
  return input;
}

/** @param {Param & { kind: "number" }} param */
function slider({ name, min, max, default: initial }) {
  const isLinear = max - min <= LINEAR_RANGE;
  const [middle, power] = isLinear ? [min, 1] : [min < 0 ? 0 : Number(initial), max - min > 10 ? 3 : 1];
  const input = make("input", {
    type: "range",
    min: middle > min ? "-1" : "0",
    max: "1",
    step: "0.01",
    ariaLabel: name,
  });
  /** @param {number} side */
  const reach = (side) => (side < 0 ? min : max) - middle;
  sendWhileDragged(input, name, () => {
    const number = middle + reach(input.valueAsNumber) * Math.abs(input.valueAsNumber) ** power;
    return String(Number(number.toFixed(Math.abs(number) < 10 ? 3 : 1)));
  });
  follow(input, name, (text) => {
    const away = Number(text) - middle;
    return String(Math.sign(away) * (away / reach(away)) ** (1 / power));
  });
  watch(() => input.setAttribute("aria-valuetext", value(name).text));
  return input;
}

/** @param {string} name */
function colorPicker(name) {
  const input = make("input", { type: "color", ariaLabel: `${name} picker` });
  // The picker has no alpha, so that of 0xAARRGGBB stays.
  sendWhileDragged(input, name, () => value(name).text.slice(0, 4) + input.value.slice(1));
  follow(input, name, (text) => `#${text.slice(-6)}`);
  return input;
}

/**
 * @param {string} name
 * @param {string} id
 * @param {() => { name: string, help: string }[]} choices
 */
function list(name, id, choices) {
  const select = make("select", { id, className: "field" });
  select.onchange = () => set({ [name]: select.value || null });
  watch(() => {
    const options = choices().map((own) =>
      make("option", { value: own.name, title: own.help }, own.name || "no preset"),
    );
    if (options.length !== select.length) select.replaceChildren(...options);
    select.value = wantedText(name);
  });
  return select;
}

/**
 * @param {Param} param
 * @param {string} id Of the field that the label belongs to.
 * @returns {HTMLElement[]}
 */
function fields(param, id) {
  const { name } = param;
  switch (param.kind) {
    case "number":
      return [slider(param), textField(name, { id, className: "number", inputMode: "decimal" })];
    case "color":
      return [colorPicker(name), textField(name, { id, className: "number" })];
    case "choice":
      return [list(name, id, () => param.choices)];
    case "preset":
      return [list(name, id, () => ["", ...state.presets].map((name) => ({ name, help: "" })))];
    case "code":
      return editor(param, id);
    case "text":
      return [textField(name, { id, className: "field" })];
    case "file":
      return [textField(name, { id, className: "field", readOnly: true, placeholder: `Start with --${name}` })];
    case "switch": {
      const input = make("input", { id, type: "checkbox", className: "field" });
      input.onchange = () => set({ [name]: String(input.checked) });
      watch(() => {
        input.checked = wantedText(name) === "true";
      });
      return [input];
    }
  }
}

/** @param {Param} param */
function control(param) {
  const { name } = param;
  const id = `value-${name}`;
  const origin = make("span", { className: "origin" });
  const error = make("p", { className: "error", role: "alert" });
  const reset = make("button", { type: "button", className: "reset", title: "Reset", ariaLabel: `Reset ${name}` }, "↺");
  reset.onclick = () => {
    set({ [name]: null });
    find(id).focus();
  };
  const unit = param.kind === "number" && param.unit ? ` (${param.unit})` : "";
  const label = make("label", { htmlFor: id, title: param.help }, name + unit, origin);
  const row = make(
    "div",
    { id: `control-${name}`, className: `control ${param.kind === "color" ? "color" : ""}` },
    label,
    ...fields(param, id),
    reset,
  );
  row.insertBefore(error, row.querySelector(".hint"));
  watch(() => {
    const own = value(name);
    row.dataset.origin = own.origin;
    setText(origin, ORIGINS[own.origin] + (own.hasTrack ? " · keyframes" : ""));
    setText(error, refusals.get(name)?.message ?? "");
  });
  return row;
}

export function setUpControls() {
  const code = project.params.filter((param) => param.kind === "code");
  find("editors").append(...code.toReversed().map(control));
  const rest = project.params.filter((param) => !code.includes(param));
  const ordered = rest.toSorted((one, other) => Number(other.isCommon) - Number(one.isCommon));
  for (const [title, params] of Map.groupBy(ordered, (param) => (param.isCommon ? "Common" : param.group))) {
    const key = `open ${title}`;
    const open = (sessionStorage.getItem(key) ?? String(title === "Common")) === "true";
    const group = make("details", { open }, make("summary", {}, title), ...params.map(control));
    group.ontoggle = () => sessionStorage.setItem(key, String(group.open));
    find("controls").append(group);
  }
}
