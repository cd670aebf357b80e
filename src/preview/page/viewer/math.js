// Vectors are plain lists. An affine matrix is 12 numbers: three axes, and then a translation.

/** @typedef {number[]} Vector */

/** @type {(a: Vector, b: Vector, factor?: number) => Vector} */
export const add = (a, b, factor = 1) => a.map((value, axis) => value + b[axis] * factor);

/** @type {(a: Vector, factor: number) => Vector} */
export const scaled = (a, factor) => a.map((value) => value * factor);

/** @type {(a: Vector, b: Vector) => Vector} */
export const product = (a, b) => a.map((value, axis) => value * b[axis]);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector) => Vector} */
export const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * The quaternion product, which rotates by `b` and then by `a`.
 * @type {(a: Vector, b: Vector) => Vector}
 */
export const quatProduct = (a, b) => {
  const [u, v] = [a.slice(0, 3), b.slice(0, 3)];
  return [...add(add(cross(u, v), v, a[3]), u, b[3]), a[3] * b[3] - dot(u, v)];
};

/** In radians. Below this the sines vanish, and a linear blend is as exact. */
const MIN_SLERP_ANGLE = 1e-4;

/**
 * Along the shorter arc. `t` may lie outside 0 to 1.
 * @type {(a: Vector, b: Vector, t: number) => Vector}
 */
export const slerp = (a, b, t) => {
  const cosine = dot(a, b);
  const angle = Math.acos(Math.min(Math.abs(cosine), 1));
  const [from, to] = angle < MIN_SLERP_ANGLE ? [1 - t, t] : [Math.sin(angle * (1 - t)), Math.sin(angle * t)];
  return unit(add(scaled(a, from), b, cosine < 0 ? -to : to));
};

/** @type {(translation: Vector, rotation: Vector, scale: Vector) => Vector} */
export const affine = (translation, [x, y, z, w], scale) => [
  ...scaled([1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)], scale[0]),
  ...scaled([2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)], scale[1]),
  ...scaled([2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)], scale[2]),
  ...translation,
];

/**
 * The matrix that applies `b` and then `a`.
 * @type {(a: Vector, b: ArrayLike<number>) => Vector}
 */
export const compose = (a, b) => {
  const both = [];
  for (let column = 0; column < 12; column += 3) {
    for (let row = 0; row < 3; row++) {
      const linear = a[row] * b[column] + a[3 + row] * b[column + 1] + a[6 + row] * b[column + 2];
      both.push(column === 9 ? linear + a[9 + row] : linear);
    }
  }
  return both;
};
