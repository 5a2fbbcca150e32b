// Playing, scrubbing, and the cues.

import { clamp, find, make, makeMovable, percent, setText } from "./dom.js";
import { show, view } from "./picture.js";
import { set, state, watch } from "./store.js";

/** @import { Timeline } from "./types.js" */

const slider = find("time", HTMLInputElement);
const play = find("play", HTMLButtonElement);
const markers = find("cues");

/** @param {number} seconds */
function clock(seconds) {
  const hundredths = Math.round(100 * seconds);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

/**
 * @param {Timeline} timeline
 * @returns {(frames: number) => void} Steps by some frames.
 */
export function setUpTimeline(timeline) {
  const { length, period, transition } = timeline;
  const last = Math.max(0, Math.round(length / period) - 1);
  /** The id of the request for the next frame, while it plays. */
  let playing = 0;

  /** @param {number} frame */
  function goTo(frame) {
    slider.valueAsNumber = clamp(frame, 0, last);
    const time = slider.valueAsNumber * period;
    slider.ariaValueText = clock(time);
    setText(find("clock"), `${clock(time)} / ${clock(length)}`);
    sessionStorage.setItem("frame", slider.value);
    if (time !== view.time) show({ time });
  }

  function pause() {
    cancelAnimationFrame(playing);
    playing = 0;
    setText(play, "Play");
    slider.dispatchEvent(new Event("change"));
  }

  /** It keeps to the clock, and leaves out the frames that it has no time for. */
  function start() {
    const [first, since] = [slider.valueAsNumber, performance.now()];
    const advance = () => {
      goTo((first + Math.floor((performance.now() - since) / 1000 / period)) % (last + 1));
      playing = requestAnimationFrame(advance);
    };
    setText(play, "Pause");
    advance();
  }

  slider.max = String(last);
  slider.oninput = () => {
    if (playing) pause();
    goTo(slider.valueAsNumber);
  };
  play.onclick = () => (playing ? pause() : start());
  play.disabled = last === 0;
  if (last === 0) setText(find("news"), "This is one frame. To see it move, start tune with --duration.");
  const within = transition ? (0.7 * transition[0] + 0.3 * transition[1]) / period : 0;
  goTo(Number(sessionStorage.getItem("frame") ?? Math.round(within)));

  find("add-cue").hidden = transition !== null;
  watch(() => {
    const spans = transition ? [transition] : (state.cues?.spans ?? []);
    find("spans").replaceChildren(
      ...spans.map(([start, end]) => {
        const span = make("div");
        Object.assign(span.style, { left: percent(start / length), width: percent(Math.max(0, end - start) / length) });
        return span;
      }),
    );
  });
  if (!transition) setUpCues(timeline);
  return (frames) => {
    goTo(slider.valueAsNumber + frames);
    pause();
  };
}

/** @param {Timeline} timeline */
function setUpCues({ length, period }) {
  const cues = () => state.cues?.list ?? [];
  /**
   * Rounded down to a millisecond, so that the cue never begins after its frame.
   * @param {number} seconds
   */
  const onFrame = (seconds) =>
    String(Math.floor(1000 * Math.round(clamp(seconds, 0, length) / period) * period + 1e-3) / 1000);
  /**
   * The other cues stay as they were written, such as end-3.
   * @param {number} index
   * @param {string[]} texts They take that cue's place.
   * @param {string} [gesture]
   */
  function replace(index, texts, gesture) {
    const all = cues()
      .map((cue) => cue.text)
      .toSpliced(index, 1, ...texts);
    set({ cues: all.join(",") || null }, gesture);
  }

  /** @param {number} index */
  function marker(index) {
    const handle = make("button", { type: "button", className: "marker" });
    const remove = make(
      "button",
      { type: "button", className: "remove", tabIndex: -1, ariaLabel: "Remove the cue" },
      "×",
    );
    remove.onclick = () => {
      replace(index, []);
      find("add-cue").focus();
    };
    handle.onkeydown = ({ key }) => {
      if (key === "Delete" || key === "Backspace") remove.click();
    };
    makeMovable(
      handle,
      markers,
      (x, _, gesture) => replace(index, [onFrame(x * length)], gesture),
      (right, down, gesture) =>
        replace(index, [onFrame((cues()[index]?.time ?? 0) + (right - down) * period)], gesture),
    );
    return make("div", { className: "cue" }, handle, remove);
  }

  find("add-cue").onclick = () => {
    const text = onFrame(view.time);
    if (cues().every((cue) => onFrame(cue.time) !== text)) replace(cues().length, [text]);
  };
  watch(() => {
    // Markers stay the same elements, as one of them may be held.
    while (markers.children.length > cues().length) markers.lastChild?.remove();
    cues().forEach((cue, index) => {
      const element = /** @type {HTMLElement} */ (markers.children[index] ?? markers.appendChild(marker(index)));
      element.style.left = percent(clamp(cue.time / length, 0, 1));
      element.title = `Cue at ${cue.text}`;
      element.firstElementChild?.setAttribute("aria-label", element.title);
    });
  });
}
