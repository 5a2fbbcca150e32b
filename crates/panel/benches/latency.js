// Times a change on the page, from the slider's event until the picture is on the canvas.

import { launchBrowser, Session } from "../tests/session.js";

const ROUNDS = 11;

const browser = await launchBrowser();
const session = new Session();
session.shell(
  "ffmpeg -v error -f lavfi -i testsrc2=size=1920x1080:rate=25:duration=4 -preset veryfast -pix_fmt yuv420p clip.mp4",
);
const page = await session.open(browser, ["tune", "clip.mp4"]);

/**
 * It runs in the page, and moves the slider `count` times, once for each frame of the screen.
 * @param {[count: number, first: number]} moves
 * @returns {Promise<number>} Milliseconds from the last move until its picture.
 */
async function move([count, first]) {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector("#control-strength [type=range]"));
  for (let index = 0; index < count; index++) {
    await new Promise(requestAnimationFrame);
    slider.valueAsNumber = (first + index + 1) / 100 - 0.5;
    slider.dispatchEvent(new Event("input"));
  }
  const start = performance.now();
  for (;;) {
    /** @type {CustomEvent} */
    const drawn = await new Promise((resolve) =>
      addEventListener("drawn", /** @type {EventListener} */ (resolve), { capture: true, once: true }),
    );
    if (drawn.detail.line.endsWith(`--strength ${slider.dataset.sent}`)) return performance.now() - start;
  }
}

console.log("Milliseconds until a change of a 1080p clip shows, as the median and the longest:");
for (const [width, height] of [
  [1280, 720],
  [1920, 1080],
]) {
  await page.setViewportSize({ width, height });
  for (const preset of ["", "daydream", "memory", "teleport", "dizzy"]) {
    await page.check(`[name=preset][value="${preset}"]`);
    await page.fill("#time", "20");
    await page.waitForTimeout(1500);
    let line = `  ${width}x${height} window, ${preset || "a swirl"}`.padEnd(34);
    for (const [name, count] of Object.entries({ "one change": 1, "the end of a drag": 20 })) {
      const times = [];
      for (let round = 0; round < ROUNDS; round++) {
        // The picture before has settled, so a single change gets a picture of the full size.
        await page.waitForTimeout(400);
        times.push(await page.evaluate(move, [count, round]));
      }
      times.sort((one, other) => one - other);
      line += `  ${name} ${times[ROUNDS >> 1].toFixed(0)}, ${times[ROUNDS - 1].toFixed(0)};`;
    }
    console.log(line.slice(0, -1));
  }
}
await session.close();
await browser.close();
