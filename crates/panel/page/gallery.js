// The presets and the warps, as thumbnails of the user's own frame.

import { pixels } from "./api.js";
import { find, make } from "./dom.js";
import { view } from "./picture.js";
import { project, set, state, wantedText, watch } from "./store.js";

/** Milliseconds that the time must rest before the thumbnails follow it. */
const DELAY = 300;

/** Milliseconds between a camera's thumbnails. */
const CAMERA_PERIOD = 10_000;

const gallery = find("gallery");

let timer = 0;

function refreshSoon() {
  clearTimeout(timer);
  timer = setTimeout(refresh, DELAY);
}

/** The server sends them one below the other, in the order of the page. */
async function refresh() {
  const all = await pixels("thumbnails", { time: view.time }).catch(() => null);
  const canvases = [...gallery.querySelectorAll("canvas")];
  canvases.forEach((canvas, index) => {
    if (!all) return;
    Object.assign(canvas, { width: all.width, height: all.height / canvases.length });
    canvas.getContext("2d")?.putImageData(all, 0, -index * canvas.height);
  });
  if (!project.timeline) timer = setTimeout(() => requestAnimationFrame(refreshSoon), CAMERA_PERIOD);
}

/**
 * @param {string} param
 * @param {string} choice
 * @param {string} [help]
 */
function look(param, choice, help = choice) {
  const input = make("input", { type: "radio", name: param, value: choice });
  input.onchange = () => set({ [param]: choice || null });
  return make("label", { className: "look", title: help }, input, make("canvas"), choice || "no preset");
}

export function setUpGallery() {
  const warp = project.params.find((param) => param.name === "warp");
  if (warp?.kind === "choice") find("warps").append(...warp.choices.map(({ name, help }) => look("warp", name, help)));
  let listed = "";
  watch(() => {
    if (listed !== JSON.stringify(state.presets)) {
      listed = JSON.stringify(state.presets);
      find("presets").replaceChildren(...["", ...state.presets].map((name) => look("preset", name)));
      refreshSoon();
    }
    for (const input of gallery.querySelectorAll("input")) {
      const isChosen = input.value === wantedText(input.name);
      if (isChosen && !input.checked) input.scrollIntoView({ block: "nearest", inline: "nearest" });
      input.checked = isChosen;
    }
  });
  find("time").addEventListener("change", refreshSoon);
  gallery.addEventListener(
    "wheel",
    (event) => {
      for (const id of ["presets", "warps"]) find(id).scrollLeft += event.deltaY;
    },
    { passive: true },
  );
}
