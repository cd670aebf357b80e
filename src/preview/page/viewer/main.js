// Joins the page's controls to the viewer, and runs it.

/** @import { Show } from "./data.js" */
import { Block } from "./data.js";
import { byId, element, fitsFilter } from "./dom.js";
import { dressingPanels } from "./dressing.js";
import { JointTree } from "./joints.js";
import { clamp } from "./math.js";
import { listenToPointer } from "./orbit.js";
import { Renderer } from "./renderer.js";
import { Viewer } from "./viewer.js";

/** @param {string} message */
function notify(message) {
  Object.assign(byId("notice", HTMLElement), { textContent: message, hidden: message === "" });
}

/** @param {Viewer} viewer */
function listClips(viewer) {
  const filter = byId("clip-filter", HTMLInputElement);
  const buttons = viewer.show.acts.map((act) => {
    const length = element("small", {}, act.duration > 0 ? `${act.duration.toFixed(2)} s` : "");
    const button = element(
      "button",
      { title: act.name, ariaPressed: `${act === viewer.act}` },
      element("span", {}, act.name),
      length,
    );
    button.onclick = () => {
      Object.assign(viewer, { act, seconds: 0 });
      buttons.forEach((other) => (other.ariaPressed = `${other === button}`));
    };
    byId("clips", HTMLElement).append(button);
    return button;
  });
  filter.hidden = buttons.length <= 8;
  filter.oninput = () => buttons.forEach((button) => (button.hidden = !fitsFilter(button.title, filter)));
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
    Object.assign(viewer, { seconds: clamp(seconds, 0, viewer.act.duration), isPlaying: false });
  /** @param {number} frames */
  const step = (frames) => stopAt((Math.round(viewer.seconds * viewer.act.frameRate) + frames) / viewer.act.frameRate);
  const toggle = () => (viewer.isPlaying = !viewer.isPlaying);
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = { " ": toggle, ArrowLeft: () => step(-1), ArrowRight: () => step(1) };

  play.onclick = toggle;
  byId("back", HTMLButtonElement).onclick = () => step(-1);
  byId("forward", HTMLButtonElement).onclick = () => step(1);
  scrubber.oninput = () => stopAt(scrubber.valueAsNumber);
  speed.onchange = () => (viewer.speed = Number(speed.value));
  onkeydown = (event) => {
    const { target, key } = event;
    // A control that has a use for the key keeps it.
    const keepers = key === " " ? "input, select, summary, button:focus-visible" : "input, select";
    if (!keys[key] || (target instanceof Element && target !== scrubber && target.matches(keepers))) return;
    event.preventDefault();
    keys[key]();
  };
  return () => {
    const { act, seconds, isPlaying } = viewer;
    play.textContent = isPlaying ? "Pause" : "Play";
    play.disabled = scrubber.disabled = act.duration === 0;
    Object.assign(scrubber, { max: act.duration, valueAsNumber: seconds });
    const [frame, frames] = [seconds, act.duration].map((time) => Math.round(time * act.frameRate));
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
      viewer.weigh();
    };
  }
  byId("source-switch", HTMLElement).hidden = viewer.figures.length === 1;
  for (const button of byId("views", HTMLElement).querySelectorAll("button")) {
    const [round, up] = button.value.split(":").map((degrees) => (Number(degrees) * Math.PI) / 180);
    button.onclick = () => Object.assign(viewer.camera, button.value ? { round, up } : viewer.firstCamera());
  }
}

async function start() {
  /** @type {Show} */
  const show = JSON.parse(byId("show", HTMLScriptElement).text);
  document.title = byId("title", HTMLElement).textContent = show.title;
  const block = await Block.unpack(byId("block", HTMLScriptElement).text);
  const canvas = byId("canvas", HTMLCanvasElement);
  const renderer = new Renderer(canvas);
  const actors = show.stages.flatMap((stage) => stage.actors);
  const unread = (await Promise.all(actors.map((actor) => renderer.loadTextures(block, actor)))).flat();
  notify(unread.length > 0 ? `This browser cannot decode these textures: ${unread.join(", ")}` : "");
  canvas.addEventListener("webglcontextlost", () => notify("The browser took the graphics away. Reload the page."));

  const viewer = new Viewer(show, block, canvas, renderer);
  viewer.isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const [tree, showTime] = [new JointTree(viewer), wireTransport(viewer)];
  listClips(viewer);
  wireView(viewer);
  listenToPointer(viewer, (x, y) => tree.select(viewer.pick(x, y) ?? viewer.joint));
  const panels = viewer.results.flatMap((figure) =>
    dressingPanels(figure, viewer.results.length > 1 ? `${figure.actor.name}: ` : ""),
  );
  byId("dressing", HTMLElement).append(...panels);

  const redraw = () => (viewer.isStale = true);
  ["click", "input", "change", "keydown"].forEach((kind) => addEventListener(kind, redraw));
  new ResizeObserver(redraw).observe(canvas);
  let before = performance.now();
  /** @param {number} now */
  const frame = (now) => {
    if (viewer.isPlaying && viewer.act.duration > 0) {
      viewer.seconds = (viewer.seconds + (Math.max(now - before, 0) / 1000) * viewer.speed) % viewer.act.duration;
      redraw();
    }
    before = now;
    if (viewer.isStale) {
      viewer.isStale = false;
      viewer.draw();
      showTime();
      tree.describe();
      byId("sides", HTMLElement).hidden = viewer.figures.length === 1 || !viewer.showsSource;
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
