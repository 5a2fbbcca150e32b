// Drives the page as a user would.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBrowser, Session } from "./session.js";

const browser = await launchBrowser();
after(() => browser.close());

const CLIP = "ffmpeg -v error -f lavfi -i testsrc2=size=320x180:rate=10:duration=6 -pix_fmt bgr0 -c:v ffv1 clip.mkv";

/** `body` gets the page of `words`, which is opened once `setUp` has run in the shell. */
function scenario(name, words, body, setUp = CLIP) {
  test(name, { timeout: 120_000 }, async (context) => {
    const session = new Session();
    context.after(() => session.close());
    session.shell(setUp);
    await body(await session.open(browser, words), session);
    assert.deepEqual(session.problems, []);
  });
}

const frameOf = (session, file, number) =>
  session.shell(`ffmpeg -v error -i ${file} -vf 'select=eq(n\\,${number})' -frames 1 -pix_fmt rgb24 -f rawvideo -`);
const origin = (page, name) => page.locator(`#control-${name} .origin`).textContent();
const tab = (page, name) => page.getByRole("tab", { name }).click();

async function type(page, name, text) {
  await page.fill(`#value-${name}`, text);
  await page.keyboard.press("Enter");
}

async function drag(page, selector, right, down) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + right, y + height / 2 + down, { steps: 8 });
  await page.mouse.up();
}

/** Presses Tab until the focus is on `selector`. */
async function tabTo(page, selector) {
  for (let count = 0; count < 200; count++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
  }
  assert.fail(`Tab never reaches ${selector}`);
}

scenario(
  "the copied line and the Render button write the page's picture",
  ["tune", "clip.mkv"],
  async (page, session) => {
    await page.getByRole("radio", { name: "daydream" }).check();
    await type(page, "glow", "0.7");
    await tab(page, "Formula");
    await page.fill("#value-formula", '// it\'s $(touch x) "so"\np * 0.9');
    await page.fill("#time", "45");
    await page.fill("#time", "12");
    await session.drawn("--glow 0.7", { time: 12 * 0.1 });
    await tab(page, "Commands");
    await page.click("#copy-command");
    await page.getByText("Copied").waitFor();
    session.shell(await page.evaluate(() => navigator.clipboard.readText()));
    const shown = await session.pixels();
    assert.ok(shown.equals(frameOf(session, "clip-warped.mkv", 12)));
    assert.ok(!shown.equals(frameOf(session, "clip.mkv", 12)));

    session.shell("echo old >clip-warped.mkv");
    await page.click("#render");
    await page.getByRole("button", { name: "Keep it" }).click();
    assert.equal(readFileSync(join(session.folder, "clip-warped.mkv"), "utf8"), "old\n");
    await page.click("#render");
    await page.getByRole("button", { name: "Replace" }).click();
    await page.getByText("Wrote clip-warped.mkv").waitFor();
    assert.ok(shown.equals(frameOf(session, "clip-warped.mkv", 12)));

    await page.keyboard.down("o");
    await session.drawn("", { original: true });
    assert.ok((await session.pixels()).equals(frameOf(session, "clip.mkv", 12)));
    await page.keyboard.up("o");
    await session.drawn("", { original: false });
    assert.deepEqual(readdirSync(session.folder).toSorted(), ["clip-warped.mkv", "clip.mkv"]);
  },
);

scenario(
  "controls show their origin, and reset, undo and survive a reload",
  ["tune", "clip.mkv", "--preset", "daydream"],
  async (page, session) => {
    assert.deepEqual([await origin(page, "glow"), await origin(page, "radius")], ["preset", "default"]);
    await drag(page, "#control-glow [type=range]", 200, 0);
    await session.drawn("--glow 1");
    assert.equal(await origin(page, "glow"), "yours");
    await page.fill("#time", "20");
    await page.reload();
    await session.drawn("--glow 1", { time: 2 });
    await page.click("#undo");
    await session.drawn("--preset daydream");
    assert.equal(await page.inputValue("#value-glow"), "0.32");
    await page.keyboard.press("Control+Shift+Z");
    await session.drawn("--glow 1");
    await type(page, "glow", "7");
    await page.getByText("expected a number from 0 to 1").waitFor();
    await page.click("#render");
    await page.getByText("Correct glow first").waitFor();
    await page.click("#undo");
    assert.equal(await page.inputValue("#value-glow"), "1");
    await page.getByRole("button", { name: "Reset glow" }).click();
    await session.drawn("--preset daydream");
    assert.deepEqual([await origin(page, "glow"), await page.inputValue("#value-glow")], ["preset", "0.32"]);
    const size = await page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight]);
    assert.deepEqual(size, [1280, 720]);
  },
);

scenario(
  "an error is marked at its place, and the last good picture stays",
  ["tune", "clip.mkv"],
  async (page, session) => {
    await tab(page, "Formula");
    await page.fill("#value-formula", "p*2");
    await session.drawn("'p*2'");
    const good = await session.pixels();
    await page.fill("#value-formula", "// größer 🌀\np * radios");
    await page.fill("#value-keyframes", "fade:0=0,1=1;glow:0=0,1=1,0=0 ,3=1");
    for (const _ of ["before a reload", "after it"]) {
      await page.getByText("there is no such name").waitFor();
      await page.getByText("lies before the one in front").waitFor();
      assert.deepEqual(await page.locator("mark").allTextContents(), ["radios", "0=0"]);
      assert.equal(await page.$eval("#control-keyframes mark", (mark) => mark.nextSibling.textContent), " ,3=1 ");
      assert.ok(good.equals(await session.pixels()));
      await page.reload();
      await session.drawn("'p*2'");
    }
  },
);

scenario(
  "handles and cues are dragged",
  ["tune", "clip.mkv", "--preset", "shockwave", "--radius", "0.2", "--cues", "end-2"],
  async (page) => {
    const { width, height } = await page.locator("#frame").boundingBox();
    await drag(page, "#center", -width / 4, height / 4);
    await drag(page, "#radius", width / 10, 0);
    const timeline = await page.locator("#timeline").boundingBox();
    await page.fill("#time", "10");
    await page.click("#add-cue");
    await page.getByRole("button", { name: "Cue at 1" }).waitFor();
    await drag(page, "[aria-label='Cue at 1']", timeline.width / 6, 0);
    await page.getByRole("button", { name: "Cue at 2" }).waitFor();
    assert.equal(await page.inputValue("#value-cues"), "end-2,2");
    assert.equal(await page.locator("#spans div").count(), 2);
    await page.getByRole("button", { name: "Cue at end-2" }).hover();
    await page.getByRole("button", { name: "Remove the cue" }).first().click();
    await page.locator("#command", { hasText: "--cues 2 " }).waitFor({ state: "attached" });
    for (const [name, expected] of Object.entries({ "x-center": 0.25, "y-center": 0.75, radius: 0.3 })) {
      assert.ok(Math.abs((await page.inputValue(`#value-${name}`)) - expected) < 0.005, name);
    }
  },
);

scenario("the keyboard alone picks, moves, cues, plays and saves", ["tune", "clip.mkv"], async (page, session) => {
  await tabTo(page, "[name=preset]");
  await page.keyboard.press("ArrowRight");
  await session.drawn("--preset daydream");
  await tabTo(page, "#control-glow [type=range]");
  await page.keyboard.press("ArrowRight");
  await session.drawn("--glow 0.33");
  await tabTo(page, "#center");
  await page.keyboard.press("Shift+ArrowLeft");
  await page.keyboard.type("..c");
  await tabTo(page, "#time");
  await page.getByRole("button", { name: "Cue at 0.2" }).waitFor();
  await tabTo(page, ".marker");
  await page.keyboard.press("ArrowRight");
  await session.drawn("--cues 0.3 --x-center 0.4 --glow 0.33");
  await page.keyboard.press("Space");
  await page.waitForFunction(() => window.drawn.time > 1);
  await page.keyboard.press("Space");
  await page.keyboard.press("Delete");
  await session.drawn("daydream --x-center 0.4 --glow 0.33");
  await tabTo(page, "#save");
  await page.keyboard.press("Enter");
  await page.keyboard.type("mine\n");
  await page.getByText('Saved the preset "mine"').waitFor();
  assert.match(session.shell("screenwarp presets show mine").toString(), /x-center=0.4\n.*zoom=1.06\n.*glow=0.33\n/s);
});

scenario(
  "thumbnails show the user's frame in each look",
  ["tune", "clip.mkv"],
  async (page, session) => {
    await page.waitForFunction(() => document.querySelector(".look canvas").width === 192);
    const [plain, flashback, mirror] = await Promise.all(
      ["", "flashback", "mirror"].map((name) => session.pixels(`[value="${name}"] + canvas`)),
    );
    const sides = (pixels) =>
      [20, 171].map((x) => [...pixels.subarray(3 * (192 * 30 + x)).subarray(0, 3)].map((code) => code >> 7).join(""));
    assert.deepEqual(sides(plain), ["100", "001"]);
    assert.equal(new Set(sides(mirror)).size, 1);
    assert.ok(!flashback.equals(plain));
  },
  "ffmpeg -v error -f lavfi -i color=red:size=320x180:duration=1,drawbox=x=160:color=blue:t=fill -c:v ffv1 clip.mkv",
);

const MARKUP = "<img src=x onerror=alert(1)>";

scenario(
  "names stay text",
  ["tune", `${MARKUP}.mkv`],
  async (page) => {
    await page.click("#save");
    await page.fill("#name", MARKUP);
    await page.keyboard.press("Enter");
    await page.getByRole("radio", { name: MARKUP }).check();
    await page.click("#save");
    await page.keyboard.press("Enter");
    await page.getByText(`The preset "${MARKUP}" exists already`).waitFor();
    assert.equal(await page.textContent("h1"), `${MARKUP}.mkv`);
    assert.equal(await page.locator("img").count(), 1);
  },
  `${CLIP}; mv clip.mkv '${MARKUP}.mkv'`,
);

scenario(
  "a render is cancelled, and the page says when the command has stopped",
  ["tune", "photo.png", "--duration", "3000"],
  async (page, session) => {
    await page.click("#render");
    await page.waitForFunction(() => document.querySelector("progress").value > 1);
    await page.click("#cancel");
    await page.getByText("The render is cancelled").waitFor();
    await page.click("#render");
    await page.locator("progress").waitFor();
    session.command.kill("SIGINT");
    assert.deepEqual(await session.ended, [0, null]);
    await page.locator("#stopped").waitFor();
    assert.deepEqual(readdirSync(session.folder), ["photo.png"]);
  },
  "ffmpeg -v error -f lavfi -i testsrc2=size=320x180 -frames 1 photo.png",
);

scenario(
  "a transition keeps its default preset when an effect is changed",
  ["tune", "clip.mkv", "clip.mkv", "-o", "out.mkv"],
  async (page, session) => {
    await session.drawn("transition clip.mkv clip.mkv -o out.mkv");
    await type(page, "glow", "0.2");
    await session.drawn("--preset teleport --glow 0.2");
    session.shell(await page.textContent("#command"));
    assert.ok((await session.pixels()).equals(frameOf(session, "out.mkv", 53)));
  },
);

scenario(
  "the panel steers a live picture",
  ["live", "--source", "test", "--size", "160x", "--panel", "--no-window", "--cues", "manual"],
  async (page, session) => {
    const isWhite = (wanted) =>
      page.waitForFunction((wanted) => {
        const [, , blue] = document.querySelector("#picture").getContext("2d").getImageData(30, 10, 1, 1).data;
        return wanted ? blue > 250 : blue < 5;
      }, wanted);
    session.shell("screenwarp control set fade 1; screenwarp control set color '#ffffff'");
    await session.drawn("--fade 1 --color 0xffffffff");
    await isWhite(false);
    await page.click("#trigger");
    await isWhite(true);
    await page.click("#bypass");
    await isWhite(false);
    await page.keyboard.press("b");
    await isWhite(true);
    await type(page, "fade", "0");
    await isWhite(false);
    assert.ok(await page.locator("#render").isHidden());
  },
  "true",
);
