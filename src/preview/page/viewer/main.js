// Joins the page's controls to the viewer, and runs it.

/** @import { Plan } from "./data.js" */
import { Block } from "./data.js";
import { byId, element } from "./dom.js";
import { dressingPanels } from "./dressing.js";
import { JointTree } from "./joints.js";
import { listenToKeys } from "./keys.js";
import { clamp } from "./math.js";
import { listenToPointer } from "./orbit.js";
import { Renderer } from "./renderer.js";
import { isFound } from "./search.js";
import { Viewer } from "./viewer.js";

/** A list this short is read at a glance, and gets no search box. */
const MAX_UNFILTERED_CLIPS = 8;

/** @param {string} message */
function notify(message) {
  Object.assign(byId("notice", HTMLElement), { textContent: message, hidden: message === "" });
}

/** @param {Viewer} viewer */
function listClips(viewer) {
  const filter = byId("clip-filter", HTMLInputElement);
  const buttons = viewer.plan.playbacks.map((playback) => {
    const length = element("small", {}, playback.duration > 0 ? `${playback.duration.toFixed(2)} s` : "");
    const button = element(
      "button",
      { title: playback.name, ariaPressed: `${playback === viewer.playback}` },
      element("span", {}, playback.name),
      length,
    );
    button.onclick = () => {
      Object.assign(viewer, { playback, seconds: 0 });
      buttons.forEach((other) => (other.ariaPressed = `${other === button}`));
    };
    byId("clips", HTMLElement).append(button);
    return button;
  });
  filter.hidden = buttons.length <= MAX_UNFILTERED_CLIPS;
  filter.oninput = () => {
    buttons.forEach((button) => (button.hidden = !isFound(filter.value, button.title)));
    byId("no-clips", HTMLElement).hidden = buttons.some((button) => !button.hidden);
  };
}

/**
 * Returns the function that brings the controls up to date.
 * @param {Viewer} viewer
 */
function wireTransport(viewer) {
  const [play, scrubber, speed] = [
    byId("play", HTMLButtonElement),
    byId("time", HTMLInputElement),
    byId("speed", HTMLSelectElement),
  ];
  /** @param {number} seconds */
  const stopAt = (seconds) =>
    Object.assign(viewer, { seconds: clamp(seconds, 0, viewer.playback.duration), isPlaying: false });
  /** @param {number} frames */
  const step = (frames) =>
    stopAt((Math.round(viewer.seconds * viewer.playback.frameRate) + frames) / viewer.playback.frameRate);
  const toggle = () => (viewer.isPlaying = !viewer.isPlaying);

  play.onclick = toggle;
  byId("back", HTMLButtonElement).onclick = () => step(-1);
  byId("forward", HTMLButtonElement).onclick = () => step(1);
  scrubber.oninput = () => stopAt(scrubber.valueAsNumber);
  speed.onchange = () => (viewer.speed = Number(speed.value));
  listenToKeys(toggle, step);
  return () => {
    const { playback, seconds, isPlaying } = viewer;
    play.textContent = isPlaying ? "Pause" : "Play";
    play.disabled = scrubber.disabled = playback.duration === 0;
    Object.assign(scrubber, { max: playback.duration, valueAsNumber: seconds });
    const [frame, frames] = [seconds, playback.duration].map((time) => Math.round(time * playback.frameRate));
    byId("clock", HTMLElement).textContent = `${seconds.toFixed(2)} s · ${frame} / ${frames}`;
  };
}

/** @param {Viewer} viewer */
function wireView(viewer) {
  const switches = /** @type {const} */ ({
    skeleton: "showsSkeleton",
    weights: "showsWeights",
    follow: "follows",
    source: "showsSource",
  });
  for (const [id, property] of Object.entries(switches)) {
    const box = byId(id, HTMLInputElement);
    box.checked = viewer[property];
    box.onchange = () => {
      viewer[property] = box.checked;
      viewer.updateHeatMap();
    };
  }
  byId("source-switch", HTMLElement).hidden = viewer.posedModels.length === 1;
  for (const button of byId("views", HTMLElement).querySelectorAll("button")) {
    const [azimuth, elevation] = button.value.split(":").map((degrees) => (Number(degrees) * Math.PI) / 180);
    button.onclick = () => (button.value ? Object.assign(viewer.camera, { azimuth, elevation }) : viewer.resetView());
  }
}

/** @param {Viewer} viewer */
function explainRest({ resting }) {
  const text = resting.map((name) => `${name} has no clip like this one, so it stays at rest.`).join(" ");
  const note = byId("resting", HTMLElement);
  // A screen reader speaks every change.
  if (note.textContent !== text) note.textContent = text;
}

async function start() {
  /** @type {Plan} */
  const plan = JSON.parse(byId("plan", HTMLScriptElement).text);
  document.title = byId("title", HTMLElement).textContent = plan.title;
  const block = await Block.unpack(byId("block", HTMLScriptElement).text);
  const canvas = byId("canvas", HTMLCanvasElement);
  const renderer = new Renderer(canvas);
  const models = plan.groups.flatMap((group) => group.models);
  const unread = (await Promise.all(models.map((model) => renderer.loadTextures(block, model)))).flat();
  notify(unread.length > 0 ? `This browser cannot decode these textures: ${unread.join(", ")}` : "");
  canvas.addEventListener("webglcontextlost", () => notify("The browser took the graphics away. Reload the page."));

  const viewer = new Viewer(plan, block, canvas, renderer);
  viewer.isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const [tree, showTime] = [new JointTree(viewer), wireTransport(viewer)];
  listClips(viewer);
  wireView(viewer);
  listenToPointer(viewer, (x, y) => tree.select(viewer.pick(x, y) ?? viewer.joint));
  const panels = viewer.results.flatMap((posedModel) =>
    dressingPanels(posedModel, viewer.results.length > 1 ? `${posedModel.model.name}: ` : ""),
  );
  byId("dressing", HTMLElement).append(...panels);

  const redraw = () => (viewer.isStale = true);
  ["click", "input", "change", "keydown"].forEach((kind) => addEventListener(kind, redraw));
  new ResizeObserver(redraw).observe(canvas);
  let before = performance.now();
  /** @param {number} now */
  const frame = (now) => {
    if (viewer.isPlaying && viewer.playback.duration > 0) {
      viewer.seconds = (viewer.seconds + (Math.max(now - before, 0) / 1000) * viewer.speed) % viewer.playback.duration;
      redraw();
    }
    before = now;
    if (viewer.isStale) {
      viewer.isStale = false;
      viewer.draw();
      showTime();
      tree.describe();
      explainRest(viewer);
      byId("sides", HTMLElement).hidden = viewer.posedModels.length === 1 || !viewer.showsSource;
      document.body.ariaBusy = "false";
    }
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
}

start().catch((error) => {
  notify(`The preview cannot be shown: ${error instanceof Error ? error.message : error}`);
  document.body.ariaBusy = "false";
});
