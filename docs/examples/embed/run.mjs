// Runs the example's WebAssembly build: node run.mjs MODULE.wasm BODY OUTFIT CLIPS OUT.glb

import { readFileSync, writeFileSync } from "node:fs";

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(buffer: number, length: number) => void} resize
 * @property {(buffer: number) => number} address
 * @property {(buffer: number) => number} length
 * @property {() => number} run
 */

const [GLB, MESSAGES] = [3, 4];
const [module, body, outfit, clips, output] = process.argv.slice(2);

// The module imports nothing: no clock, no files and no threads.
const { instance } = await WebAssembly.instantiate(readFileSync(module));
const sinew = /** @type {Exports} */ (instance.exports);

/**
 * Growing the memory detaches its views, so take a new one each time.
 * @param {number} buffer
 * @returns {Uint8Array}
 */
function view(buffer) {
  const [address, length] = [sinew.address(buffer), sinew.length(buffer)];
  return new Uint8Array(sinew.memory.buffer, address, length);
}

[body, outfit, clips].forEach((path, buffer) => {
  const bytes = readFileSync(path);
  sinew.resize(buffer, bytes.length);
  view(buffer).set(bytes);
});
const hasSucceeded = sinew.run();
process.stderr.write(view(MESSAGES));
if (hasSucceeded) writeFileSync(output, view(GLB));
else process.exitCode = 1;
