// Turns drags, pinches and the wheel into moves of the camera.

/** @import { Viewer } from "./viewer.js" */
import { add, clamp } from "./math.js";

/** A drag of 360 pixels goes half way around. */
const RADIANS_PER_PIXEL = Math.PI / 360;
/** A press that moves less than this many pixels is a click. */
const MAX_CLICK_TRAVEL = 4;
/** Magnifications of the first view: from the whole floor down to a fingertip. */
const [MIN_ZOOM, MAX_ZOOM] = [0.05, 100];
/** The logarithm of the zoom per pixel or per line that the wheel reports. A notch is about 15% either way. */
const [ZOOM_PER_PIXEL, ZOOM_PER_LINE] = [0.0015, 0.05];

/**
 * @param {Viewer} viewer
 * @param {(x: number, y: number) => void} click
 */
export function listenToPointer(viewer, click) {
  const { canvas } = viewer;
  /** @type {Map<number, PointerEvent>} */
  const pressed = new Map();
  let travelled = 0;
  /** @param {number} factor */
  const zoomBy = (factor) => {
    const { camera } = viewer;
    const zoom = clamp(camera.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    camera.pan = camera.pan.map((offset) => (offset * zoom) / camera.zoom);
    camera.zoom = zoom;
    viewer.isStale = true;
  };

  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
    travelled = 0;
  };
  canvas.onpointermove = (event) => {
    const before = pressed.get(event.pointerId);
    if (!before) return;
    const [right, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
    const other = [...pressed.values()].find((finger) => finger !== before);
    if (other) {
      const [now, then] = [event, before].map((it) =>
        Math.hypot(it.clientX - other.clientX, it.clientY - other.clientY),
      );
      zoomBy((now + 1) / (then + 1));
    }
    const { camera } = viewer;
    if (other || event.shiftKey || event.buttons > 1) {
      camera.pan = add(camera.pan, [-right, down], 2 / canvas.clientHeight / pressed.size);
    } else {
      camera.azimuth -= right * RADIANS_PER_PIXEL;
      camera.elevation = clamp(camera.elevation + down * RADIANS_PER_PIXEL, -Math.PI / 2, Math.PI / 2);
    }
    pressed.set(event.pointerId, event);
    travelled += Math.hypot(right, down);
    viewer.isStale = true;
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (pressed.delete(event.pointerId) && travelled < MAX_CLICK_TRAVEL && event.button === 0)
      click(event.offsetX, event.offsetY);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? ZOOM_PER_PIXEL : ZOOM_PER_LINE)));
  };
}
