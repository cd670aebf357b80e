// Runs the Khronos validator on each file that is named, and fails if any has an error.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { validateBytes } from "gltf-validator";

const ERROR_SEVERITY = 0;

/**
 * @param {string} file
 * @returns {Promise<string[]>}
 */
async function errorsIn(file) {
  const { issues } = await validateBytes(new Uint8Array(readFileSync(file)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) => new Uint8Array(readFileSync(join(dirname(file), decodeURIComponent(uri)))),
  });
  const errors = issues.messages.filter(({ severity }) => severity === ERROR_SEVERITY);
  return errors.map(({ code, pointer, message }) => `${code} at ${pointer ?? "the container"}: ${message}`);
}

const files = process.argv.slice(2);
let failed = 0;
for (const file of files) {
  const errors = await errorsIn(file).catch((cause) => [String(cause)]);
  errors.forEach((error) => console.error(`${file}: ${error}`));
  failed += Number(errors.length > 0);
}
console.log(`validator: ${files.length - failed} passed, ${failed} failed`);
process.exitCode = Number(failed > 0 || files.length === 0);
