// Plays glTF in three.js with no screen, and measures how far two files' vertices are apart.

import { readFileSync } from "node:fs";
import { AnimationMixer, Box3, LoopOnce, Mesh, Texture, Vector3 } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} Gltf */
/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTFParser} Parser */
/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTFLoaderPlugin} Plugin */

/** Poses of each clip that are compared. A prime, so that they fall between frames as well as on them. */
const POSES_PER_CLIP = 23;
/** Poses that tell apart vertices which lie in one place at rest. */
const MATCHING_POSES = 8;
/** In model sizes: how far a vertex may be from its counterpart at rest. */
const MATCHING_RADIUS = 0.004;

/**
 * Textures are not decoded.
 * @param {string} file a binary glTF file
 * @param {((parser: Parser) => Plugin)[]} plugins
 * @returns {Promise<Gltf>}
 */
export function load(file, plugins = []) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  loader.register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
  plugins.forEach((plugin) => loader.register(plugin));
  return loader.parseAsync(new Uint8Array(readFileSync(file)).buffer, "");
}

/**
 * Poses the scene, and returns the mixer that undoes it.
 * @param {import("three").Object3D} scene
 * @param {import("three").AnimationClip | undefined} clip
 * @param {number} seconds
 * @returns {AnimationMixer}
 */
export function pose(scene, clip, seconds) {
  const mixer = new AnimationMixer(scene);
  if (clip) {
    mixer.clipAction(clip).setLoop(LoopOnce, 1).play().clampWhenFinished = true;
    mixer.update(seconds);
  }
  scene.updateMatrixWorld(true);
  return mixer;
}

/**
 * @param {Gltf} gltf
 * @param {[string | null, number]} moment a clip's name, and seconds into it
 * @returns {Vector3[]}
 */
function verticesAt({ scene, animations }, [name, seconds]) {
  const mixer = pose(
    scene,
    animations.find((clip) => clip.name === name),
    seconds,
  );
  /** @type {Vector3[]} */
  const vertices = [];
  scene.traverse((mesh) => {
    if (!(mesh instanceof Mesh)) return;
    const { index, attributes } = mesh.geometry;
    for (const vertex of new Set(index?.array ?? Array(attributes.position.count).keys())) {
      vertices.push(mesh.getVertexPosition(vertex, new Vector3()).applyMatrix4(mesh.matrixWorld));
    }
  });
  mixer.stopAllAction();
  return vertices;
}

/**
 * For each vertex of the second file, the one of the first that stays nearest to it; -1 if there is none.
 * @param {Vector3[][]} first by pose, starting at rest
 * @param {Vector3[][]} second
 * @returns {number[]}
 */
function counterparts(first, second) {
  const radius = MATCHING_RADIUS * new Box3().setFromPoints(first[0]).getSize(new Vector3()).length();
  /** @type {(point: Vector3, corner?: number) => string} */
  const cell = (point, corner) =>
    point
      .toArray()
      .map((it, axis) => Math.floor(it / (2 * radius) + (corner === undefined ? 0 : ((corner >> axis) & 1) - 0.5)))
      .join();
  /** @type {Map<string, number[]>} */
  const grid = new Map();
  first[0].forEach((point, vertex) => grid.get(cell(point))?.push(vertex) ?? grid.set(cell(point), [vertex]));
  return second[0].map((point, vertex) => {
    let [best, least] = [-1, Infinity];
    for (const near of [0, 1, 2, 3, 4, 5, 6, 7].flatMap((corner) => grid.get(cell(point, corner)) ?? [])) {
      const apart = Math.max(...first.map((points, at) => points[near].distanceTo(second[at][vertex])));
      if (apart < least) [best, least] = [near, apart];
    }
    return best;
  });
}

/**
 * In metres: the furthest that a vertex of `other` is from its place in `original`, at rest or in any clip.
 * @param {Gltf} original
 * @param {Gltf} other
 * @returns {number}
 */
export function largestError(original, other) {
  /** @type {[string | null, number][]} */
  const moments = [[null, 0]];
  for (const { name, duration, tracks } of original.animations) {
    const start = Math.min(...tracks.map(({ times }) => times[0]));
    for (let step = 0; step <= POSES_PER_CLIP; step++)
      moments.push([name, start + ((duration - start) * step) / POSES_PER_CLIP]);
  }
  const some = moments.filter((_, index) => index % Math.ceil(moments.length / MATCHING_POSES) === 0);
  // Both play the original's clips here if names allow, so that an error in the keys is not taken for another vertex.
  const names = original.animations.flatMap(({ tracks }) => tracks.map(({ name }) => name.split(".")));
  const binds = names.every(([node, property]) => property in (other.scene.getObjectByName(node) ?? {}));
  const { animations } = binds ? original : other;
  const [first, second] = [original, { ...other, animations }].map((gltf) => some.map((it) => verticesAt(gltf, it)));
  const matches = counterparts(first, second);
  let largest = 0;
  for (const moment of moments) {
    const wanted = verticesAt(original, moment);
    verticesAt(other, moment).forEach((point, vertex) => {
      largest = Math.max(largest, wanted[matches[vertex]]?.distanceTo(point) ?? Infinity);
    });
  }
  return largest;
}
