// Checks output in the web's own players.
// Usage: play.js compressed PLAIN.glb COMPRESSED.glb METRES
//        play.js avatar PLAIN.glb AVATAR.vrm CLIP.vrma    all three of one character, which faces +Z
//        play.js springs AVATAR.vrm BAKED.glb             both with one clip at 60 Hz, which is no loop

import assert from "node:assert/strict";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { createVRMAnimationClip, VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import { Vector3 } from "three";
import { largestError, load, pose } from "./player.js";

/** In metres. Players turn bones and do not move them, and scale travel by the hips' height. */
const MAX_JOINT_ERROR = 0.01;
/** In metres: how far a wrist may be above or below its shoulder in a T-pose. */
const MAX_ARM_DROP = 0.001;
/** In metres: how far a baked spring may be from the simulated one. */
const MAX_SPRING_ERROR = 0.01;
/** In hertz. */
const SPRING_RATE = 60;
/** The frames for which the springs settle in the clip's first pose. */
const SETTLING_FRAMES = 180;

/** @type {(node: import("three").Object3D | null | undefined) => Vector3} */
const placeOf = (node) => (node ?? assert.fail("a bone is missing")).getWorldPosition(new Vector3());

/**
 * @param {string[]} words
 * @returns {Promise<void>}
 */
async function compressed([plain, small, metres]) {
  const error = largestError(await load(plain), await load(small));
  assert(error <= Number(metres), `${small}: a vertex strays ${error} m`);
}

/**
 * @param {string[]} words
 * @returns {Promise<void>}
 */
async function avatar([plain, model, motion]) {
  const original = await load(plain);
  /** @type {import("@pixiv/three-vrm").VRM} */
  const vrm = (await load(model, [(parser) => new VRMLoaderPlugin(parser)])).userData.vrm;
  const [animation] = (await load(motion, [(parser) => new VRMAnimationLoaderPlugin(parser)])).userData.vrmAnimations;
  const arm = placeOf(vrm.humanoid.getRawBoneNode("leftHand")).sub(
    placeOf(vrm.humanoid.getRawBoneNode("leftUpperArm")),
  );
  assert(arm.x > 0 && Math.hypot(arm.y, arm.z) < MAX_ARM_DROP, `${model}: the arm lies along ${arm.toArray()}`);
  const clip = createVRMAnimationClip(animation, vrm);
  for (const seconds of [0.1, 0.4, 0.7, 0.95].map((fraction) => fraction * clip.duration)) {
    const mixers = [pose(original.scene, original.animations[0], seconds), pose(vrm.scene, clip, seconds)];
    vrm.humanoid.update();
    for (const [role, { node }] of Object.entries(vrm.humanoid.humanBones)) {
      const apart = placeOf(node).distanceTo(placeOf(original.scene.getObjectByName(node.name)));
      assert(apart < MAX_JOINT_ERROR, `${motion}: ${role} is ${apart} m off at ${seconds} s`);
    }
    mixers.forEach((mixer) => mixer.stopAllAction());
  }
}

/**
 * @param {string[]} words
 * @returns {Promise<void>}
 */
async function springs([model, file]) {
  const [live, baked] = [await load(model, [(parser) => new VRMLoaderPlugin(parser)]), await load(file)];
  /** @type {import("@pixiv/three-vrm").VRMSpringBoneManager} */
  const manager = live.userData.vrm.springBoneManager;
  const mixers = [live, baked].map(({ scene, animations }) => pose(scene, animations[0], 0));
  let largest = 0;
  for (let frame = -SETTLING_FRAMES; frame < SPRING_RATE * baked.animations[0].duration; frame++) {
    mixers.forEach((mixer) => mixer.update(frame > 0 ? 1 / SPRING_RATE : 0));
    live.scene.updateMatrixWorld(true);
    manager.update(1 / SPRING_RATE);
    for (const { child } of frame < 0 ? [] : manager.joints) {
      const other = baked.scene.getObjectByName(child?.name ?? "");
      if (other) largest = Math.max(largest, placeOf(child).distanceTo(placeOf(other)));
    }
  }
  assert(largest > 0 && largest < MAX_SPRING_ERROR, `${file}: a spring strays ${largest} m`);
  console.log(`three-vrm: the springs agree to ${(largest * 1000).toFixed(2)} mm`);
}

const [kind, ...words] = process.argv.slice(2);
await ({ avatar, springs }[kind] ?? compressed)(words);
console.log(`three.js: ${words[1]} plays`);
