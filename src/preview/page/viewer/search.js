// The search boxes of the clips and the joints.

/** @import { Bone } from "./data.js" */

/** Other words for the parts that roles name. */
const ROLE_SYNONYMS = Object.entries({
  hips: "pelvis",
  Shoulder: "clavicle collar",
  LowerArm: "forearm elbow",
  Hand: "wrist",
  UpperLeg: "thigh",
  LowerLeg: "shin calf knee",
  Foot: "ankle",
  Toes: "ball",
  Thumb: "finger",
  Index: "finger",
  Middle: "finger",
  Ring: "finger",
  Little: "finger pinky",
});

/**
 * In lower case, split at separators, capitals and digits.
 * @param {string} text
 */
function wordsOf(text) {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})/gu, " ");
  return spaced.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? /** @type {string[]} */ ([]);
}

/**
 * What a joint is found by besides its name.
 * @param {Bone} bone
 */
export function termsOf({ role, kind }) {
  const synonyms = ROLE_SYNONYMS.filter(([part]) => role?.includes(part)).map(([, words]) => words);
  return [role ?? "", kind === "left" || kind === "right" ? kind : "", ...synonyms];
}

/**
 * Whether the name holds the typed text, or every typed word is somewhere in the name or the terms.
 * @param {string} typed
 * @param {string} name
 * @param {string[]} terms
 */
export function isFound(typed, name, terms = []) {
  if (name.toLowerCase().includes(typed.trim().toLowerCase())) return true;
  const [wanted, own] = [wordsOf(typed), [name, ...terms].map(wordsOf)];
  // A lone letter is a side or a variant, as in `hand_l`, and would be found inside almost any word.
  /** @param {string} word */
  const has = (word) => own.some((words) => (word.length > 1 ? words.join("") : words).includes(word));
  return wanted.length > 0 && wanted.every(has);
}
