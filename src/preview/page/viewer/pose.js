// From a clip, a time and the sliders to a matrix for every node.

/** @import { Model, Block, Track } from "./data.js" */
/** @import { Vector } from "./math.js" */
import { add, affine, compose, product, scaled, slerp, quatProduct, unit } from "./math.js";

/** @typedef {{nodeToWorld: Vector[], morphWeights: Vector[]}} Pose */

/** The relative error of a key's time: a few steps of a 32-bit float. */
const KEY_TIME_EPSILON = 3e-7;

/**
 * @param {Block} block
 * @param {Track} track
 * @param {number} seconds
 * @returns {Vector}
 */
function sample(block, [, property, interpolation, timeSpan, valueSpan], seconds) {
  const [times, values] = [block.floats(timeSpan), block.floats(valueSpan)];
  const rowsPerKey = interpolation === "cubic" ? 3 : 1;
  const width = values.length / times.length / rowsPerKey;
  /** @type {(key: number, row?: number) => Vector} */
  const at = (key, row = rowsPerKey >> 1) => [
    ...values.subarray((key * rowsPerKey + row) * width, (key * rowsPerKey + row + 1) * width),
  ];

  // A time that misses a key only by the key's rounding is on that key.
  const roundedUp = seconds + KEY_TIME_EPSILON * Math.max(seconds, 1);
  let next = 0;
  for (let end = times.length; next < end;) {
    const middle = (next + end) >> 1;
    if (times[middle] <= roundedUp) next = middle + 1;
    else end = middle;
  }
  const key = Math.max(next - 1, 0);
  if (next === 0 || next === times.length || interpolation === "step") return at(key);

  const span = times[next] - times[key];
  const u = Math.max(seconds - times[key], 0) / span;
  if (interpolation === "linear")
    return property === "r" ? slerp(at(key), at(next), u) : add(scaled(at(key), 1 - u), at(next), u);
  // A cubic Hermite spline: smoothstep between the values, plus a term for each tangent.
  const smoothstep = u * u * (3 - 2 * u);
  const ends = add(scaled(at(key), 1 - smoothstep), at(next), smoothstep);
  const value = add(add(ends, at(key, 2), span * u * (1 - u) ** 2), at(next, 0), span * u * u * (u - 1));
  return property === "r" ? unit(value) : value;
}

/**
 * @param {Block} block
 * @param {Model} model
 * @param {number | null} clipIndex
 * @param {number} seconds From the clip's start.
 * @param {number[]} values One per slider.
 * @returns {Pose}
 */
export function poseOf(block, model, clipIndex, seconds, values) {
  const locals = model.nodes.map(({ rest, morphWeights }) => ({
    t: rest.slice(0, 3),
    r: rest.slice(3, 7),
    s: rest.slice(7),
    w: morphWeights.slice(),
    // A scale of the node's geometry, which the bones below do not inherit.
    geometryScale: [1, 1, 1],
  }));
  const clip = clipIndex === null ? null : model.clips[clipIndex];
  if (clip) {
    const time = clip.start + Math.min(seconds, clip.duration);
    for (const track of clip.tracks) locals[track[0]][track[1]] = sample(block, track, time);
  }

  model.sliders.forEach((slider, index) => {
    const value = values[index];
    for (const [node, target, sign] of slider.morphs) {
      /** @type {(at: number) => number} */
      const weight = (at) => (sign === 0 ? at : Math.max(at * sign, 0));
      // The weights at rest hold the slider's first value already.
      locals[node].w[target] += weight(value) - weight(slider.value);
    }
    for (const { node, offset, rotation, scale, branchScale } of slider.joints) {
      const local = locals[node];
      local.t = add(local.t, offset, value);
      local.r = quatProduct(local.r, slerp([0, 0, 0, 1], rotation, value));
      local.s = scaled(local.s, branchScale ** value);
      local.geometryScale = local.geometryScale.map((factor, axis) => factor * scale[axis] ** value);
    }
  });

  /** @type {Vector[]} */
  const boneToWorld = [];
  /** @type {Vector[]} */
  const nodeToWorld = [];
  model.nodes.forEach(({ parent, isProp }, node) => {
    const { t, r, s, geometryScale } = locals[node];
    if (parent === null) boneToWorld.push(affine(t, r, s));
    else if (isProp) boneToWorld.push(compose(nodeToWorld[parent], affine(t, r, s)));
    else boneToWorld.push(compose(boneToWorld[parent], affine(product(t, locals[parent].geometryScale), r, s)));
    nodeToWorld.push(compose(boneToWorld[node], affine([0, 0, 0], [0, 0, 0, 1], geometryScale)));
  });
  return { nodeToWorld, morphWeights: locals.map((local) => local.w) };
}
