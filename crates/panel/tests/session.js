// Starts the real command and a real Chromium, in a folder of their own.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

export class Session {
  folder = mkdtempSync(join(tmpdir(), "screenwarp-page-"));
  problems = [];
  options = {
    cwd: this.folder,
    env: {
      ...process.env,
      PATH: `${dirname(process.env.SCREENWARP)}:${process.env.PATH}`,
      XDG_DATA_HOME: this.folder,
      XDG_RUNTIME_DIR: this.folder,
    },
  };

  /** Returns the bytes that the line prints. */
  shell(line) {
    return execFileSync("bash", ["-e", "-o", "pipefail", "-c", line], {
      ...this.options,
      stdio: "pipe",
      maxBuffer: 1 << 28,
    });
  }

  async open(browser, words) {
    this.command = spawn("screenwarp", [...words, "--no-open"], {
      ...this.options,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.ended = once(this.command, "exit");
    const [address] = await Promise.race([once(createInterface(this.command.stdout), "line"), this.ended]);
    const permissions = ["clipboard-read", "clipboard-write"];
    this.page = await browser.newPage({ viewport: { width: 1280, height: 720 }, permissions });
    this.page.setDefaultTimeout(20_000);
    this.page.on("pageerror", (error) => this.problems.push(error.message));
    this.page.on("request", (request) => request.url().startsWith(address) || this.problems.push(request.url()));
    await this.page.addInitScript(() =>
      addEventListener("drawn", (event) => Object.assign(window, { drawn: event.detail }), true),
    );
    await this.page.goto(address);
    await this.drawn("");
    return this.page;
  }

  /** Waits for a picture whose command line ends so, and which has these facts, such as its time. */
  drawn(ending, facts = {}) {
    return this.page.waitForFunction(
      ([ending, facts]) =>
        window.drawn?.line.endsWith(ending) &&
        Object.entries(facts).every(([name, value]) => window.drawn[name] === value),
      [ending, facts],
    );
  }

  /** Red, green and blue of a canvas. */
  async pixels(selector = "#picture") {
    const encoded = await this.page.$eval(selector, (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return btoa(
        Array.from(
          data.filter((_, index) => index % 4 < 3),
          (code) => String.fromCharCode(code),
        ).join(""),
      );
    });
    return Buffer.from(encoded, "base64");
  }

  async close() {
    await this.page?.close();
    this.command?.kill();
    await this.ended;
    rmSync(this.folder, { recursive: true });
  }
}
