// Runs aicsim in a scratch folder, and opens what it writes in the Chromium on PATH.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = path.resolve(process.env.AICSIM ?? path.join(PROJECT, "build/bin/aicsim"));

function findChromium() {
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
  assert.ok(found, "there is no chromium on PATH");
  return found;
}

export class Bench {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "aicsim pages "));

  static async start() {
    const bench = new Bench();
    bench.browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
    return bench;
  }

  async stop() {
    await this.browser.close();
    fs.rmSync(this.folder, { recursive: true });
  }

  write(name, text) {
    fs.writeFileSync(path.join(this.folder, name), text);
  }

  aicsim(words, status = 0) {
    const done = spawnSync(PROGRAM, words, { cwd: this.folder, encoding: "utf8" });
    assert.equal(done.status, status, done.stdout + done.stderr);
  }

  /** Returns the run's summary. */
  run(job, folder, words = [], status = 0) {
    this.aicsim(["run", job, "-o", folder, ...words], status);
    return this.json(`${folder}/summary.json`);
  }

  json(name) {
    return JSON.parse(fs.readFileSync(path.join(this.folder, name)));
  }

  /** Fails if the page logs anything, throws, or asks for anything but itself. */
  async visit(name, use, options = {}) {
    const url = pathToFileURL(path.join(this.folder, name)).href;
    const page = await this.browser.newPage({ viewport: { width: 1400, height: 1300 }, ...options });
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => request.url() === url || faults.push(request.url()));
    try {
      await page.goto(url);
      await drawn(page);
      await use(page);
      await drawn(page);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  }
}

export function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** The cycles that a timeline shows. */
export function shown(page, nth = 0) {
  return page.locator(".timeline").nth(nth).evaluate(({ dataset }) => [Number(dataset.from), Number(dataset.to)]);
}
