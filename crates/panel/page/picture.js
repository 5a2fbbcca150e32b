// Shows the engine's picture. One request is under way at a time, and the next takes whatever is newest.

import { asRefusal, pixels } from "./api.js";
import { find, setText } from "./dom.js";
import { project, state, watch } from "./store.js";

/** Milliseconds before a camera is asked again after a failure. */
const RETRY = 1000;

/** While changes follow each other within this many milliseconds, pictures are drafts, which come sooner. */
const SETTLING = 200;

/** The most pixels across a draft. */
const DRAFT_WIDTH = 720;

const canvas = find("picture", HTMLCanvasElement);
const stage = find("stage");
const label = find("label");

/** `time` is in seconds. */
export const view = { time: 0, original: false };

let isStale = false;
let isDrawing = false;
let drawnLook = "";
/** The timer that runs until the changes have settled. */
let settling = 0;

/** @param {Partial<typeof view>} changes */
export async function show(changes = {}) {
  Object.assign(view, changes);
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  while (isStale) {
    isStale = false;
    const isDraft = settling !== 0;
    clearTimeout(settling);
    const isDrawn = await draw(isDraft ? DRAFT_WIDTH : Number.POSITIVE_INFINITY);
    if (project.timeline) settling = setTimeout(() => settle(isDraft), SETTLING);
    else setTimeout(() => requestAnimationFrame(() => show()), isDrawn ? 0 : RETRY);
  }
  isDrawing = false;
}

/** @param {boolean} wasDraft */
function settle(wasDraft) {
  settling = 0;
  if (wasDraft) show();
}

/** @param {number} maxWidth */
async function draw(maxWidth) {
  const { paddingLeft } = getComputedStyle(stage);
  /** @param {number} side */
  const room = (side) => Math.max(1, Math.round((side - 2 * Number.parseFloat(paddingLeft)) * devicePixelRatio));
  const request = { ...view, width: Math.min(maxWidth, room(stage.clientWidth)), height: room(stage.clientHeight) };
  const line = state.commandLine;
  try {
    const picture = await pixels("picture", request);
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
      find("frame").style.setProperty("--aspect", String(picture.width / picture.height));
    }
    canvas.getContext("2d")?.putImageData(picture, 0, 0);
    setLabel(request.original ? "Original" : state.isBypassed ? "Bypassed" : "");
    canvas.dispatchEvent(new CustomEvent("drawn", { detail: { ...request, line } }));
    return true;
  } catch (error) {
    if (find("stopped").hidden) setLabel(asRefusal(error).message);
    return false;
  }
}

/** @param {string} text */
function setLabel(text) {
  setText(label, text);
  label.hidden = !text;
}

/** @param {boolean} original */
export function showOriginal(original) {
  if (original === view.original) return;
  view.original = original;
  if (project.timeline) show();
}

export function setUpPicture() {
  const button = find("original");
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    showOriginal(true);
  };
  button.onkeydown = ({ key }) => showOriginal(key === " " || key === "Enter");
  button.onlostpointercapture = button.onkeyup = button.onblur = () => showOriginal(false);
  if (!project.timeline) return void show();
  new ResizeObserver(() => show()).observe(stage);
  watch(() => {
    const look = JSON.stringify(state.values);
    if (look !== drawnLook) show();
    drawnLook = look;
  });
}
