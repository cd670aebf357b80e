// From a clip, a time and the sliders to a matrix for every node.

/** @import { Actor, Block, Track } from "./data.js" */
/** @import { Vector } from "./math.js" */
import { add, affine, compose, product, scaled, slerp, turned, unit } from "./math.js";

/** @typedef {{nodeToWorld: Vector[], morphWeights: Vector[]}} Pose */

/**
 * @param {Block} block
 * @param {Track} track
 * @param {number} seconds
 * @returns {Vector}
 */
function sample(block, [, property, curve, timeSpan, valueSpan], seconds) {
  const [times, values] = [block.floats(timeSpan), block.floats(valueSpan)];
  const runs = curve === "cubic" ? 3 : 1;
  const width = values.length / times.length / runs;
  /** @type {(key: number, run?: number) => Vector} */
  const at = (key, run = runs >> 1) => [...values.subarray((key * runs + run) * width, (key * runs + run + 1) * width)];

  // A time that misses a key only by the key's rounding is on that key.
  const roundedUp = seconds + 3e-7 * Math.max(seconds, 1);
  let next = 0;
  for (let end = times.length; next < end;) {
    const middle = (next + end) >> 1;
    if (times[middle] <= roundedUp) next = middle + 1;
    else end = middle;
  }
  const key = Math.max(next - 1, 0);
  if (next === 0 || next === times.length || curve === "step") return at(key);

  const span = times[next] - times[key];
  const u = Math.max(seconds - times[key], 0) / span;
  if (curve === "linear")
    return property === "r" ? slerp(at(key), at(next), u) : add(scaled(at(key), 1 - u), at(next), u);
  const eased = u * u * (3 - 2 * u);
  const ends = add(scaled(at(key), 1 - eased), at(next), eased);
  const value = add(add(ends, at(key, 2), span * u * (1 - u) ** 2), at(next, 0), span * u * u * (u - 1));
  return property === "r" ? unit(value) : value;
}

/**
 * @param {Block} block
 * @param {Actor} actor
 * @param {number | null} clipIndex
 * @param {number} seconds From the clip's start.
 * @param {number[]} values One per slider.
 * @returns {Pose}
 */
export function poseOf(block, actor, clipIndex, seconds, values) {
  const locals = actor.nodes.map(({ rest, morphWeights }) => ({
    t: rest.slice(0, 3),
    r: rest.slice(3, 7),
    s: rest.slice(7),
    w: morphWeights.slice(),
    // A scale of the node's flesh, which the bones below do not inherit.
    girth: [1, 1, 1],
  }));
  const clip = clipIndex === null ? null : actor.clips[clipIndex];
  if (clip) {
    const time = clip.start + Math.min(seconds, clip.duration);
    for (const track of clip.tracks) locals[track[0]][track[1]] = sample(block, track, time);
  }

  actor.sliders.forEach((slider, index) => {
    const value = values[index];
    for (const [node, target, sign] of slider.morphs) {
      /** @type {(at: number) => number} */
      const weight = (at) => (sign === 0 ? at : Math.max(at * sign, 0));
      // The weights at rest hold the slider's first value already.
      locals[node].w[target] += weight(value) - weight(slider.value);
    }
    for (const { node, offset, turn, scale, branchScale } of slider.joints) {
      const local = locals[node];
      local.t = add(local.t, offset, value);
      local.r = turned(local.r, slerp([0, 0, 0, 1], turn, value));
      local.s = scaled(local.s, branchScale ** value);
      local.girth = local.girth.map((factor, axis) => factor * scale[axis] ** value);
    }
  });

  /** @type {Vector[]} */
  const boneToWorld = [];
  /** @type {Vector[]} */
  const nodeToWorld = [];
  actor.nodes.forEach(({ parent, isProp }, node) => {
    const { t, r, s, girth } = locals[node];
    if (parent === null) boneToWorld.push(affine(t, r, s));
    else if (isProp) boneToWorld.push(compose(nodeToWorld[parent], affine(t, r, s)));
    else boneToWorld.push(compose(boneToWorld[parent], affine(product(t, locals[parent].girth), r, s)));
    nodeToWorld.push(compose(boneToWorld[node], affine([0, 0, 0], [0, 0, 0, 1], girth)));
  });
  return { nodeToWorld, morphWeights: locals.map((local) => local.w) };
}
