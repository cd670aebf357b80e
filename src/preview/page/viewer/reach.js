// The space that a character takes once its controls have changed it, which the plan's framing cannot know.

/** @import { Framing } from "./data.js" */
/** @import { DrawBatch } from "./posed_model.js" */

/** In the models' sizes. A vertex that is farther from the camera's target is a stray, and is not framed. */
const MAX_REACH = 4;

/** An upright cylinder about the camera's target. It only grows, so that the camera holds still as a clip plays. */
export class Reach {
  /** @param {Framing} framing */
  constructor(framing) {
    this.framing = framing;
    this.radius = framing.bounds[0];
    this.bottom = -framing.bounds[1];
    this.top = framing.bounds[1];
  }

  /** @param {DrawBatch[]} batches */
  include(batches) {
    const limit = MAX_REACH * this.framing.size;
    for (const { positions } of batches) {
      for (let at = 0; at < positions.length; at += 3) {
        const radius = Math.sqrt(positions[at] ** 2 + positions[at + 2] ** 2);
        const y = positions[at + 1];
        if (!(radius < limit && Math.abs(y) < limit)) continue;
        this.radius = Math.max(this.radius, radius);
        this.bottom = Math.min(this.bottom, y);
        this.top = Math.max(this.top, y);
      }
    }
  }
}
