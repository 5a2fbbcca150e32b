// The centre and the radius, as handles on the picture.

import { clamp, find, makeMovable, percent } from "./dom.js";
import { project, set, value, wantedText, watch } from "./store.js";

/** Of an arrow key, as a share of the frame. */
const STEP = 0.01;

const area = find("handles");

/** @param {string} name */
const number = (name) => Number(wantedText(name));

/**
 * @param {Record<string, number>} numbers
 * @param {string} gesture
 */
function change(numbers, gesture) {
  const texts = project.params.flatMap((param) => {
    const wanted = numbers[param.name];
    if (wanted === undefined || param.kind !== "number") return [];
    return [[param.name, String(Number(clamp(wanted, param.min, param.max).toFixed(3)))]];
  });
  set(Object.fromEntries(texts), gesture);
  place();
}

/** A unit of the effect, as shares of the frame's width and height. */
function unit() {
  const { clientWidth: width, clientHeight: height } = area;
  const side = Math.min(width, height);
  return value("shape").text === "circle" ? { across: side / width, down: side / height } : { across: 1, down: 1 };
}

/** The radius handle lies on the side that has more room. */
const direction = () => (number("x-center") > 0.5 ? -1 : 1);

function place() {
  // A followed subject takes the centre's place.
  area.hidden = Boolean(value("follow").text || value("follow-file").text);
  const [x, y, radius, { across, down }] = [number("x-center"), number("y-center"), number("radius"), unit()];
  /**
   * A handle stays within reach when its value lies outside the picture.
   * @param {number} left
   */
  const at = (left) => ({ left: percent(clamp(left, 0, 1)), top: percent(clamp(y, 0, 1)) });
  Object.assign(find("center").style, at(x));
  Object.assign(find("radius").style, at(x + direction() * radius * across));
  const size = { width: percent(2 * radius * across), height: percent(2 * radius * down) };
  Object.assign(find("outline").style, { left: percent(x), top: percent(y), ...size });
}

export function setUpHandles() {
  makeMovable(
    find("center"),
    area,
    (x, y, gesture) => change({ "x-center": x, "y-center": y }, gesture),
    (right, down, gesture) =>
      change({ "x-center": number("x-center") + right * STEP, "y-center": number("y-center") + down * STEP }, gesture),
  );
  makeMovable(
    find("radius"),
    area,
    (x, y, gesture) => {
      const { across, down } = unit();
      change({ radius: Math.hypot((x - number("x-center")) / across, (y - number("y-center")) / down) }, gesture);
    },
    (right, down, gesture) => change({ radius: number("radius") + (direction() * right - down) * STEP }, gesture),
  );
  new ResizeObserver(place).observe(area);
  watch(place);
}
