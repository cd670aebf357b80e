// Sets `sinew convert --compress` beside `gltfpack -cc`, at the error that gltfpack reaches on each file.
// Usage: SINEW=path node tools/gltf/benchmark.js OUTPUT_FOLDER FILE...

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { largestError, load } from "./player.js";

/** Of gltfpack's size. */
const MAX_RATIO = 0.9;
const GLTFPACK = fileURLToPath(new URL("../node_modules/.bin/gltfpack", import.meta.url));

/**
 * @param {string} file
 * @returns {number} its bytes, less those of its images
 */
function sizeOf(file) {
  const bytes = readFileSync(file);
  /** @type {{ images?: { bufferView: number }[], bufferViews: { byteLength: number }[] }} */
  const { images = [], bufferViews } = JSON.parse(bytes.toString("utf8", 20, 20 + bytes.readUInt32LE(12)));
  return images.reduce((size, { bufferView }) => size - bufferViews[bufferView].byteLength, bytes.length);
}

/** @type {(...words: string[]) => void} */
const sinew = (...words) => void execFileSync(process.env.SINEW ?? "sinew", words, { stdio: "pipe" });

const [folder, ...files] = process.argv.slice(2);
console.log(
  "| file | gltfpack, bytes | its error, mm | sinew, bytes | its error, mm | ratio |\n|---|---|---|---|---|---|",
);
for (const file of files) {
  const { name } = parse(file);
  const [plain, theirs, ours] = ["plain", "gltfpack", "sinew"].map((kind) => join(folder, `${name}.${kind}.glb`));
  sinew("convert", file, "-o", plain);
  execFileSync(GLTFPACK, ["-cc", "-i", plain, "-o", theirs], { stdio: "pipe" });
  const original = await load(plain);
  const allowed = largestError(original, await load(theirs));
  sinew("convert", file, "--compress", "--error", `${allowed}m`, "-o", ours);
  const [error, ratio] = [largestError(original, await load(ours)), sizeOf(ours) / sizeOf(theirs)];
  const cells = [
    name,
    sizeOf(theirs),
    (1000 * allowed).toFixed(2),
    sizeOf(ours),
    (1000 * error).toFixed(2),
    ratio.toFixed(2),
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (error > allowed || ratio > MAX_RATIO) process.exitCode = 1;
}
