// Makes pages with sinew, opens them in Chromium or Firefox, and reads back what they draw.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const FLAGS = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
];
const IS_FIREFOX = process.env.PAGE_BROWSER === "firefox";
const folder = mkdtempSync(join(tmpdir(), "sinew-page-"));
let browser;

const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((place) => join(place, name))
    .find(existsSync);

before(async () => {
  cpSync(new URL("../../samples", import.meta.url), folder, { recursive: true });
  if (IS_FIREFOX) {
    // This channel drives a stock Firefox, over WebDriver BiDi. Headless, it has no WebGL.
    // Playwright 1.66 sends a command that Firefox 153 lacks, so `package.json` holds an earlier one.
    const executablePath = process.env.FIREFOX ?? onPath("firefox-esr");
    const firefoxUserPrefs = {
      "webgl.force-enabled": true,
      "ui.prefersReducedMotion": 1,
      // Playwright is not told when a page comes back from the back-forward cache.
      "browser.sessionhistory.max_total_viewers": 0,
    };
    browser = await firefox.launch({ channel: "moz-firefox", executablePath, headless: false, firefoxUserPrefs });
  } else {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath("chromium"), args: FLAGS });
  }
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

export const urlOf = (name) => pathToFileURL(join(folder, name)).href;
export const write = (name, text) => writeFileSync(join(folder, name), text);
export const sinew = (...args) => execFileSync(resolve(process.env.SINEW), args, { cwd: folder, stdio: "pipe" });

/** Runs in the page. Keeps the positions of each surface that the last frame drew. */
function recordPositions() {
  const gl = WebGL2RenderingContext.prototype;
  const { bufferData, vertexAttribPointer } = gl;
  let last;
  let frameTime;
  gl.bufferData = function (target, values, usage) {
    last = values;
    bufferData.call(this, target, values, usage);
  };
  gl.vertexAttribPointer = function (location, ...rest) {
    if (frameTime !== document.timeline.currentTime) [frameTime, window.drawn] = [document.timeline.currentTime, []];
    if (location === 0) window.drawn.push(last.slice());
    vertexAttribPointer.call(this, location, ...rest);
  };
}

/** Runs in the page. Per colour, how many pixels have it and the box round them. */
function findColors() {
  const { width, height } = document.querySelector("canvas");
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(document.querySelector("canvas"), 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const names = [null, "red", "green", "yellow", "blue"];
  const found = { width };
  for (let n = 0; n < width * height; n++) {
    const channels = data.subarray(4 * n, 4 * n + 3);
    const isVivid = channels.every((level) => level < 85 || level > 150);
    const name = isVivid && names[(channels[0] > 150) + 2 * (channels[1] > 150) + 4 * (channels[2] > 150)];
    if (!name) continue;
    const [x, y] = [n % width, Math.floor(n / width)];
    const box = (found[name] ??= { count: 0, left: x, right: x, top: y });
    Object.assign(box, { count: box.count + 1, left: Math.min(box.left, x), right: Math.max(box.right, x), bottom: y });
  }
  return found;
}

/** Opens a new page, paused. The test fails if it logs a problem or asks for anything but itself. */
export async function open(test, ...args) {
  sinew("preview", ...args, "-o", "page.html");
  const url = urlOf("page.html");
  const page = await browser.newPage({
    viewport: { width: 1100, height: 520 },
    reducedMotion: "reduce",
    offline: true,
  });
  page.setDefaultTimeout(20_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "console",
    (message) => /error|INVALID/i.test(message.type() + message.text()) && problems.push(message.text()),
  );
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.addInitScript(recordPositions);
  await page.goto(url);
  await page.locator('body[aria-busy="false"]').waitFor();
  assert.equal(await page.locator("#notice").textContent(), "");

  const once = async (read) => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    return page.evaluate(read);
  };
  return {
    page,
    settle: () => once(() => 0),
    press: (name) => page.getByRole("button", { name }).last().click(),
    control: (name) => page.getByLabel(name, { exact: true }),
    colors: () => once(findColors),
    surfaces: () => once(() => window.drawn.map((positions) => [...positions])),
    text: (id) => once(() => 0).then(() => page.locator(id).textContent()),
  };
}

export function assertNear(found, expected, tolerance) {
  const [a, b] = [[found].flat(), [expected].flat()];
  assert.equal(a.length, b.length);
  assert.ok(a.length > 0);
  const wrong = a.findIndex((value, n) => !(Math.abs(value - b[n]) <= tolerance));
  assert.equal(wrong, -1, `number ${wrong} is ${a[wrong]}, not ${b[wrong]}`);
}
