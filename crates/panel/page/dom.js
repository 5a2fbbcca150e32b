// Finds and makes elements. Text is only ever set as text, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`The page has no #${id}`);
  return /** @type {T} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves a text that has not changed alone, so that it stays selected and is not read out again.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {number} share */
export const percent = (share) => `${100 * share}%`;

/**
 * @param {number} number
 * @param {number} min
 * @param {number} max
 */
export const clamp = (number, min, max) => Math.min(Math.max(number, min), max);

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Lets the pointer drag a handle, and the arrow keys move it. Each drag or key press has a gesture of its own.
 * @param {HTMLElement} handle
 * @param {HTMLElement} area
 * @param {(x: number, y: number, gesture: string) => void} dragTo Takes shares of the area.
 * @param {(right: number, down: number, gesture: string) => void} step Takes steps, which are 10 with Shift.
 */
export function makeMovable(handle, area, dragTo, step) {
  let gesture = "";
  handle.addEventListener("pointerdown", (event) => {
    gesture = crypto.randomUUID();
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", (event) => {
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const { left, top, width, height } = area.getBoundingClientRect();
    dragTo((event.clientX - left) / width, (event.clientY - top) / height, gesture);
  });
  handle.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    if (!event.repeat) gesture = crypto.randomUUID();
    const count = event.shiftKey ? 10 : 1;
    step(arrow[0] * count, arrow[1] * count, gesture);
  });
}

/**
 * Makes a list of tabs work, and remembers the chosen one through a reload.
 * @param {Element} list
 */
export function setUpTabs(list) {
  const tabs = [...list.querySelectorAll("button")];
  const key = `tab ${list.ariaLabel}`;
  /** @param {number} chosen */
  const choose = (chosen) => {
    sessionStorage.setItem(key, String(chosen));
    tabs.forEach((tab, index) => {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
      find(tab.getAttribute("aria-controls") ?? "").hidden = index !== chosen;
    });
  };
  tabs.forEach((tab, index) => {
    tab.onclick = () => choose(index);
    tab.onkeydown = ({ key }) => {
      const [right, down] = ARROWS[key] ?? [0, 0];
      const next = tabs.at((index + right + down) % tabs.length);
      if (next === tab) return;
      next?.focus();
      next?.click();
    };
  });
  choose(Number(sessionStorage.getItem(key)));
}
