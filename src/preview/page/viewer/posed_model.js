// A model's triangles in a pose. Skinning runs here and not in a shader, so it has no limit on joints or influences.

/** @import { Model, Block, Instance, Material, Primitive } from "./data.js" */
/** @import { Vector } from "./math.js" */
/** @import { Pose } from "./pose.js" */
import { add, clamp, compose, cross, dot, scaled, unit } from "./math.js";

/**
 * @typedef {object} DrawBatch What the renderer draws. An attribute is empty or has a value per vertex.
 * @property {Float32Array} positions From the group's origin.
 * @property {Float32Array} normals
 * @property {Float32Array} uvs
 * @property {Float32Array} colors
 * @property {Float32Array} heat
 * @property {Uint32Array} indices
 * @property {Material | null} material
 * @property {boolean} isMirrored
 *
 * @typedef {DrawBatch & {instance: Instance, primitive: Primitive}} PosedPrimitive
 */

const EMPTY = new Float32Array(0);
// The colours and proportions of bones are those of `render/bones.rs`, which explains them.
const MIN_BONE_RADIUS = 0.2;
const ROOT_LINK_RADIUS = 0.15;
const RADIUS_PER_LENGTH = 0.16;
const WIDEST_AT = 0.2;
const JOINT_RADIUS = 0.55;
const ALONG_BONE_COSINE = 0.8;
const BONE_COLORS = {
  middle: [0.95, 0.7, 0.16, 1],
  left: [0.06, 0.36, 0.95, 1],
  right: [0.9, 0.12, 0.14, 1],
  rootLink: [0.3, 0.32, 0.36, 1],
  joint: [0.04, 0.045, 0.06, 1],
  selected: [1, 1, 1, 1],
};
/** Two pyramids on the square of corners 0 to 3. */
const OCTAHEDRON = [0, 1, 2, 3].flatMap((here) => [(here + 1) % 4, here, 4, here, (here + 1) % 4, 5]);

/** @type {(vertices: number, indices: Uint32Array) => DrawBatch} */
const blankBatch = (vertices, indices) => ({
  positions: new Float32Array(vertices * 3),
  normals: EMPTY,
  uvs: EMPTY,
  colors: EMPTY,
  heat: EMPTY,
  indices,
  material: null,
  isMirrored: false,
});

export class PosedModel {
  /**
   * @param {Block} block
   * @param {Model} model
   */
  constructor(block, model) {
    this.block = block;
    this.model = model;
    this.values = model.sliders.map((slider) => slider.value);
    this.worn = new Set(model.worn);
    this.hidden = new Set(model.instances.filter((instance) => instance.startsHidden));
    /** @type {Map<Instance, number[]>} The morph targets that other layers have turned on. */
    this.corrected = new Map();
    /** @type {PosedPrimitive[]} */
    this.primitives = model.instances.flatMap((instance) =>
      model.meshes[instance.mesh].map((primitive) => ({
        ...blankBatch(primitive.positions[1] / 3, block.integers(primitive.indices)),
        normals: new Float32Array(primitive.normals[1]),
        uvs: block.floats(primitive.uvs),
        colors: block.floats(primitive.colors),
        material: model.materials[primitive.material],
        instance,
        primitive,
      })),
    );
    const octahedra = 2 * model.bones.length;
    const indices = Uint32Array.from({ length: 24 * octahedra }, (_, n) => OCTAHEDRON[n % 24] + 6 * Math.floor(n / 24));
    this.skeleton = blankBatch(6 * octahedra, indices);
    this.dress();
  }

  /** Call after changing `worn` or `hidden`. */
  dress() {
    /** @type {(instance: Instance) => boolean} */
    const isShown = (instance) =>
      !this.hidden.has(instance) && (instance.part === null || this.worn.has(instance.part));
    const covers = this.model.instances.filter(isShown).flatMap((instance) => instance.covers);
    const layers = new Set(this.model.instances.filter(isShown).map((instance) => instance.layerPart));
    for (const instance of this.model.instances) {
      const corrections = instance.corrections.filter((correction) => layers.has(correction.wornWith));
      const targets = corrections.map((correction) => correction.target);
      this.corrected.set(instance, targets);
      const own = [...covers.filter((cover) => cover.node === instance.node), ...corrections];
      const covered = new Set(own.flatMap((cover) => [...this.block.integers(cover.triangles)]));
      let first = 0;
      for (const posed of this.primitives.filter((other) => other.instance === instance)) {
        const all = this.block.integers(posed.primitive.indices);
        posed.indices = all.filter((_, n) => isShown(instance) && !covered.has(first + Math.floor(n / 3)));
        first += all.length / 3;
      }
    }
  }

  /** Whether it may reach farther than the plan has framed: a slider has moved, or a hidden mesh is on. */
  get isChanged() {
    const { sliders, instances } = this.model;
    return (
      sliders.some((slider, index) => slider.value !== this.values[index]) ||
      instances.some((instance) => instance.startsHidden && !this.hidden.has(instance))
    );
  }

  get shown() {
    return this.primitives.filter((posed) => posed.indices.length > 0);
  }

  /**
   * Colours the primitives by a joint's weights, or with `null` by their materials again.
   * @param {number | null} joint
   */
  updateHeatMap(joint) {
    for (const posed of this.primitives) {
      const { instance, primitive } = posed;
      posed.heat = joint === null ? EMPTY : new Float32Array(posed.positions.length / 3);
      if (joint === null) continue;
      if (instance.skin === null) {
        posed.heat.fill(Number(instance.parentJoint === joint));
        continue;
      }
      const slot = this.model.skins[instance.skin].joints.indexOf(joint);
      const weights = this.block.floats(primitive.weights);
      this.block.integers(primitive.joints).forEach((other, entry) => {
        if (other === slot) posed.heat[Math.floor(entry / primitive.perVertex)] += weights[entry];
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
    const skins = this.model.skins.map(({ joints, meshToJoint }) => {
      const inverseBinds = this.block.floats(meshToJoint);
      const matrices = new Float64Array(inverseBinds.length);
      joints.forEach((joint, slot) =>
        matrices.set(fromOrigin(compose(nodeToWorld[joint], inverseBinds.subarray(12 * slot))), 12 * slot),
      );
      return matrices;
    });
    for (const posed of this.shown) {
      const { node, skin } = posed.instance;
      const corrected = this.corrected.get(posed.instance) ?? [];
      const weights = morphWeights[node].map((weight, target) => (corrected.includes(target) ? 1 : weight));
      this.morph(posed, weights);
      this.skin(posed, skin === null ? Float64Array.from(fromOrigin(nodeToWorld[node])) : skins[skin]);
    }
  }

  /**
   * @param {PosedPrimitive} posed
   * @param {Vector} weights
   */
  morph(posed, weights) {
    for (const attribute of /** @type {const} */ (["positions", "normals"])) {
      const values = posed[attribute];
      values.set(this.block.floats(posed.primitive[attribute]));
      posed.primitive.morphs.forEach((morph, target) => {
        if (!weights[target]) return;
        const [vertices, deltas] = [this.block.integers(morph.vertices), this.block.floats(morph[attribute])];
        for (let n = 0; n < deltas.length; n++)
          values[3 * vertices[(n / 3) | 0] + (n % 3)] += deltas[n] * weights[target];
      });
    }
  }

  /**
   * @param {PosedPrimitive} posed
   * @param {Float64Array} matrices One per joint, or the only one of a rigid mesh.
   */
  skin(posed, matrices) {
    const { positions, normals, primitive } = posed;
    const [joints, weights] = [this.block.integers(primitive.joints), this.block.floats(primitive.weights)];
    const perVertex = posed.instance.skin === null ? 0 : primitive.perVertex;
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

      // The cofactors, which transform normals rightly under a non-uniform scale.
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
    posed.isMirrored = mirrored > 0;
  }

  /**
   * A long octahedron along each bone, and a small one at each joint.
   * @param {Pose} pose
   * @param {Vector} origin
   * @param {number} maxRadius
   * @param {number | null} selected
   */
  buildSkeleton({ nodeToWorld }, origin, maxRadius, selected) {
    const { positions } = this.skeleton;
    const colors = (this.skeleton.colors = new Float32Array((positions.length / 3) * 4));
    /** @type {(index: number, line: Vector[], radius: number, side: Vector, color: Vector) => void} */
    const octahedron = (index, [tail, waist, tip], radius, side, color) => {
      const along = unit(add(tip, tail, -1));
      const across = scaled(unit(add(side, along, -dot(side, along))), radius);
      const ring = [1, -1].flatMap((sign) => [add(waist, across, sign), add(waist, cross(along, across), sign)]);
      positions.set([...ring, tail, tip].flat(), 18 * index);
      for (let corner = 0; corner < 6; corner++) colors.set(color, 4 * (6 * index + corner));
    };
    /** @type {(node: number) => Vector} */
    const positionOf = (node) => add(nodeToWorld[node].slice(9), origin, -1);
    this.model.bones.forEach(({ node, parent, kind }, index) => {
      const position = positionOf(node);
      let radius = maxRadius;
      if (parent !== null) {
        const along = add(position, positionOf(parent), -1);
        const [xAxis, zAxis] = [0, 6].map((start) => unit(nodeToWorld[parent].slice(start, start + 3)));
        radius = clamp(RADIUS_PER_LENGTH * Math.hypot(...along), MIN_BONE_RADIUS * maxRadius, maxRadius);
        const line = [positionOf(parent), add(positionOf(parent), along, WIDEST_AT), position];
        const side = Math.abs(dot(xAxis, unit(along))) > ALONG_BONE_COSINE ? zAxis : xAxis;
        const color = BONE_COLORS[parent === selected ? "selected" : kind];
        octahedron(2 * index, line, kind === "rootLink" ? ROOT_LINK_RADIUS * maxRadius : radius, side, color);
      }
      radius = node === selected ? maxRadius : JOINT_RADIUS * radius;
      const line = [-1, 0, 1].map((up) => add(position, [0, radius, 0], up));
      octahedron(2 * index + 1, line, radius, [1, 0, 0], BONE_COLORS[node === selected ? "selected" : "joint"]);
    });
  }
}
