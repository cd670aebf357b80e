// An actor's triangles in a pose. Skinning runs here and not in a shader, so it has no limit on joints or influences.

/** @import { Actor, Block, Instance, Material, Primitive } from "./data.js" */
/** @import { Vector } from "./math.js" */
/** @import { Pose } from "./pose.js" */
import { add, clamp, compose, cross, dot, scaled, unit } from "./math.js";

/**
 * @typedef {object} Surface What the renderer draws. An attribute is empty or has a value per vertex.
 * @property {Float32Array} positions From the stage's origin.
 * @property {Float32Array} normals
 * @property {Float32Array} uvs
 * @property {Float32Array} colors
 * @property {Float32Array} heat
 * @property {Uint32Array} indices
 * @property {Material | null} material
 * @property {boolean} isMirrored
 *
 * @typedef {Surface & {instance: Instance, primitive: Primitive}} Piece
 */

const NOTHING = new Float32Array(0);
const BONE_COLORS = {
  middle: [0.95, 0.7, 0.16, 1],
  left: [0.06, 0.36, 0.95, 1],
  right: [0.9, 0.12, 0.14, 1],
  tether: [0.3, 0.32, 0.36, 1],
  bead: [0.04, 0.045, 0.06, 1],
  marked: [1, 1, 1, 1],
};
/** Two pyramids on the square of corners 0 to 3. */
const SPINDLE = [0, 1, 2, 3].flatMap((here) => [(here + 1) % 4, here, 4, here, (here + 1) % 4, 5]);

/** @type {(vertices: number, indices: Uint32Array) => Surface} */
const blankSurface = (vertices, indices) => ({
  positions: new Float32Array(vertices * 3),
  normals: NOTHING,
  uvs: NOTHING,
  colors: NOTHING,
  heat: NOTHING,
  indices,
  material: null,
  isMirrored: false,
});

export class Figure {
  /**
   * @param {Block} block
   * @param {Actor} actor
   */
  constructor(block, actor) {
    this.block = block;
    this.actor = actor;
    this.values = actor.sliders.map((slider) => slider.value);
    this.worn = new Set(actor.worn);
    /** @type {Set<Instance>} */
    this.hidden = new Set();
    /** @type {Piece[]} */
    this.pieces = actor.instances.flatMap((instance) =>
      actor.meshes[instance.mesh].map((primitive) => ({
        ...blankSurface(primitive.positions[1] / 3, block.integers(primitive.indices)),
        normals: new Float32Array(primitive.normals[1]),
        uvs: block.floats(primitive.uvs),
        colors: block.floats(primitive.colors),
        material: actor.materials[primitive.material],
        instance,
        primitive,
      })),
    );
    const spindles = 2 * actor.bones.length;
    const indices = Uint32Array.from({ length: 24 * spindles }, (_, n) => SPINDLE[n % 24] + 6 * Math.floor(n / 24));
    this.skeleton = blankSurface(6 * spindles, indices);
    this.dress();
  }

  /** Call after changing `worn` or `hidden`. */
  dress() {
    /** @type {(instance: Instance) => boolean} */
    const isShown = (instance) =>
      !this.hidden.has(instance) && (instance.part === null || this.worn.has(instance.part));
    const covers = this.actor.instances.filter(isShown).flatMap((instance) => instance.covers);
    for (const instance of this.actor.instances) {
      const own = covers.filter((cover) => cover.node === instance.node);
      const covered = new Set(own.flatMap((cover) => [...this.block.integers(cover.triangles)]));
      let first = 0;
      for (const piece of this.pieces.filter((other) => other.instance === instance)) {
        const all = this.block.integers(piece.primitive.indices);
        piece.indices = all.filter((_, n) => isShown(instance) && !covered.has(first + Math.floor(n / 3)));
        first += all.length / 3;
      }
    }
  }

  get shown() {
    return this.pieces.filter((piece) => piece.indices.length > 0);
  }

  /**
   * Colours the pieces by a joint's weights, or with `null` by their materials again.
   * @param {number | null} joint
   */
  weigh(joint) {
    for (const piece of this.pieces) {
      const { instance, primitive } = piece;
      piece.heat = joint === null ? NOTHING : new Float32Array(piece.positions.length / 3);
      if (joint === null) continue;
      if (instance.skin === null) {
        piece.heat.fill(Number(instance.holder === joint));
        continue;
      }
      const slot = this.actor.skins[instance.skin].joints.indexOf(joint);
      const weights = this.block.floats(primitive.weights);
      this.block.integers(primitive.joints).forEach((other, entry) => {
        if (other === slot) piece.heat[Math.floor(entry / primitive.perVertex)] += weights[entry];
      });
    }
  }

  /**
   * @param {Pose} pose
   * @param {Vector} origin
   */
  deform({ nodeToWorld, morphWeights }, origin) {
    /** @type {(toWorld: Vector) => Vector} */
    const fromOrigin = (toWorld) => add(toWorld, [0, 0, 0, 0, 0, 0, 0, 0, 0, ...origin], -1);
    const skins = this.actor.skins.map(({ joints, meshToJoint }) => {
      const inverses = this.block.floats(meshToJoint);
      const matrices = new Float64Array(inverses.length);
      joints.forEach((joint, slot) =>
        matrices.set(fromOrigin(compose(nodeToWorld[joint], inverses.subarray(12 * slot))), 12 * slot),
      );
      return matrices;
    });
    for (const piece of this.shown) {
      const { node, skin } = piece.instance;
      this.morph(piece, morphWeights[node]);
      this.skin(piece, skin === null ? Float64Array.from(fromOrigin(nodeToWorld[node])) : skins[skin]);
    }
  }

  /**
   * @param {Piece} piece
   * @param {Vector} weights
   */
  morph(piece, weights) {
    for (const attribute of /** @type {const} */ (["positions", "normals"])) {
      const values = piece[attribute];
      values.set(this.block.floats(piece.primitive[attribute]));
      piece.primitive.morphs.forEach((morph, target) => {
        if (!weights[target]) return;
        const [vertices, deltas] = [this.block.integers(morph.vertices), this.block.floats(morph[attribute])];
        for (let n = 0; n < deltas.length; n++)
          values[3 * vertices[(n / 3) | 0] + (n % 3)] += deltas[n] * weights[target];
      });
    }
  }

  /**
   * @param {Piece} piece
   * @param {Float64Array} matrices One per joint, or the only one of a rigid mesh.
   */
  skin(piece, matrices) {
    const { positions, normals, primitive } = piece;
    const [joints, weights] = [this.block.integers(primitive.joints), this.block.floats(primitive.weights)];
    const perVertex = piece.instance.skin === null ? 0 : primitive.perVertex;
    const m = matrices.slice(0, 12);
    let mirrored = 0;
    for (let at = 0, entry = 0; at < positions.length; at += 3, entry += perVertex) {
      if (perVertex > 0) m.fill(0);
      for (let own = entry; own < entry + perVertex && weights[own] > 0; own++) {
        for (let n = 0; n < 12; n++) m[n] += matrices[12 * joints[own] + n] * weights[own];
      }
      const x = positions[at],
        y = positions[at + 1],
        z = positions[at + 2];
      for (let row = 0; row < 3; row++) positions[at + row] = m[row] * x + m[3 + row] * y + m[6 + row] * z + m[9 + row];

      // The cofactors, which turn normals even where a scale is uneven.
      const xx = m[4] * m[8] - m[5] * m[7],
        xy = m[5] * m[6] - m[3] * m[8],
        xz = m[3] * m[7] - m[4] * m[6];
      const sign = m[0] * xx + m[1] * xy + m[2] * xz < 0 ? -1 : 1;
      mirrored -= sign;
      if (normals.length === 0) continue;
      const u = normals[at],
        v = normals[at + 1],
        w = normals[at + 2];
      const nx = xx * u + (m[7] * m[2] - m[8] * m[1]) * v + (m[1] * m[5] - m[2] * m[4]) * w;
      const ny = xy * u + (m[8] * m[0] - m[6] * m[2]) * v + (m[2] * m[3] - m[0] * m[5]) * w;
      const nz = xz * u + (m[6] * m[1] - m[7] * m[0]) * v + (m[0] * m[4] - m[1] * m[3]) * w;
      const factor = sign / (Math.sqrt(nx * nx + ny * ny + nz * nz) || 1);
      normals[at] = nx * factor;
      normals[at + 1] = ny * factor;
      normals[at + 2] = nz * factor;
    }
    piece.isMirrored = mirrored > 0;
  }

  /**
   * A spindle along each bone, and a bead at each joint.
   * @param {Pose} pose
   * @param {Vector} origin
   * @param {number} thickest
   * @param {number | null} marked
   */
  buildSkeleton({ nodeToWorld }, origin, thickest, marked) {
    const { positions } = this.skeleton;
    const colors = (this.skeleton.colors = new Float32Array((positions.length / 3) * 4));
    /** @type {(index: number, line: Vector[], radius: number, side: Vector, color: Vector) => void} */
    const spindle = (index, [tail, waist, tip], radius, side, color) => {
      const along = unit(add(tip, tail, -1));
      const across = scaled(unit(add(side, along, -dot(side, along))), radius);
      const ring = [1, -1].flatMap((sign) => [add(waist, across, sign), add(waist, cross(along, across), sign)]);
      positions.set([...ring, tail, tip].flat(), 18 * index);
      for (let corner = 0; corner < 6; corner++) colors.set(color, 4 * (6 * index + corner));
    };
    /** @type {(node: number) => Vector} */
    const placeOf = (node) => add(nodeToWorld[node].slice(9), origin, -1);
    this.actor.bones.forEach(({ node, parent, kind }, index) => {
      const place = placeOf(node);
      let radius = thickest;
      if (parent !== null) {
        const along = add(place, placeOf(parent), -1);
        const [xAxis, zAxis] = [0, 6].map((start) => unit(nodeToWorld[parent].slice(start, start + 3)));
        radius = clamp(0.16 * Math.hypot(...along), 0.2 * thickest, thickest);
        const line = [placeOf(parent), add(placeOf(parent), along, 0.2), place];
        const side = Math.abs(dot(xAxis, unit(along))) > 0.8 ? zAxis : xAxis;
        const color = BONE_COLORS[parent === marked ? "marked" : kind];
        spindle(2 * index, line, kind === "tether" ? 0.15 * thickest : radius, side, color);
      }
      radius = node === marked ? thickest : 0.55 * radius;
      const line = [-1, 0, 1].map((up) => add(place, [0, radius, 0], up));
      spindle(2 * index + 1, line, radius, [1, 0, 0], BONE_COLORS[node === marked ? "marked" : "bead"]);
    });
  }
}
