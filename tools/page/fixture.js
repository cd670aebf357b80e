// A model so simple that every vertex can be worked out by hand.
//
// `Arm` is a red strip from y = 0 to 1 on the joint `root`, and a green one from 1 to 2 on the elbow. `Sign` is a
// square that stands still at its side, blue on the left and yellow on the right.

import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";

export const ELBOW = '</script><img src=x onerror="document.title=1"><!--';

const corners = (left, right, bottom, top) => [left, bottom, 0, right, bottom, 0, right, top, 0, left, top, 0];
export const ARM = [...corners(-0.1, 0.1, 0, 1), ...corners(-0.1, 0.1, 1, 2)];
export const SIGN = corners(-1, -0.5, 0.5, 1);

function png(pixels) {
  const chunk = (name, bytes) => {
    const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(name), Buffer.from(bytes), Buffer.alloc(4)]);
    whole.writeUInt32BE(bytes.length);
    whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
    return whole;
  };
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", [0, 0, 0, pixels.length, 0, 0, 0, 1, 8, 2, 0, 0, 0]),
    chunk("IDAT", deflateSync(Buffer.from([0, ...pixels.flat()]))),
    chunk("IEND", []),
  ]);
}

export function fixture() {
  const [buffers, bufferViews, accessors] = [[], [], []];
  const accessor = (type, values, kind = Float32Array) => {
    const bytes = Buffer.from(kind.from(values).buffer);
    const width = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT4: 16 }[type];
    const [byteLength, uri] = [bytes.length, `data:application/octet-stream;base64,${bytes.toString("base64")}`];
    bufferViews.push({ buffer: buffers.push({ byteLength, uri }) - 1, byteLength });
    const componentType = kind === Float32Array ? 5126 : 5123;
    return accessors.push({ bufferView: buffers.length - 1, type, componentType, count: values.length / width }) - 1;
  };
  const perStrip = (lower, upper) => [...Array(4).fill(lower), ...Array(4).fill(upper)].flat();
  const arm = {
    attributes: {
      POSITION: accessor("VEC3", ARM),
      COLOR_0: accessor("VEC3", perStrip([1, 0, 0], [0, 1, 0])),
      JOINTS_0: accessor("VEC4", perStrip([0, 0, 0, 0], [1, 0, 0, 0]), Uint16Array),
      WEIGHTS_0: accessor("VEC4", perStrip([1, 0, 0, 0], [1, 0, 0, 0])),
    },
    targets: [{ POSITION: accessor("VEC3", [...corners(-0.2, 0.2, 0, 0), ...corners(0, 0, 0, 0)]) }],
    indices: accessor("SCALAR", [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7], Uint16Array),
    material: 0,
  };
  const sign = {
    attributes: { POSITION: accessor("VEC3", SIGN), TEXCOORD_0: accessor("VEC2", [0, 1, 1, 1, 1, 0, 0, 0]) },
    indices: accessor("SCALAR", [0, 1, 2, 0, 2, 3], Uint16Array),
    material: 1,
  };
  const clip = (name, node, path, interpolation, type, values) => ({
    name,
    channels: [{ sampler: 0, target: { node, path } }],
    samplers: [{ input: accessor("SCALAR", [0, 1]), output: accessor(type, values), interpolation }],
  });
  const lowered = (y) => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -y, 0, 1];
  const texture = png([
    [0, 0, 255],
    [255, 255, 0],
  ]);
  return JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0, 3, 4] }],
    nodes: [
      { name: "root", children: [1] },
      { name: ELBOW, translation: [0, 1, 0], children: [2] },
      { name: "tip", translation: [0, 1, 0] },
      { name: "Arm", mesh: 0, skin: 0 },
      { name: "Sign", mesh: 1 },
    ],
    skins: [{ joints: [0, 1, 2], inverseBindMatrices: accessor("MAT4", [0, 1, 2].flatMap(lowered)) }],
    meshes: [{ primitives: [arm], extras: { targetNames: ["wide"] } }, { primitives: [sign] }],
    materials: [{ doubleSided: true }, { pbrMetallicRoughness: { baseColorTexture: { index: 0 } } }],
    textures: [{ source: 0, sampler: 0 }],
    samplers: [{ magFilter: 9728 }],
    images: [{ uri: `data:image/png;base64,${texture.toString("base64")}` }],
    animations: [
      clip("bend", 1, "rotation", "LINEAR", "VEC4", [0, 0, 0, 1, 0, 0, -Math.SQRT1_2, Math.SQRT1_2]),
      // Leaves the floor at 2 m/s and lands at 2 m/s, so its height is 2t(1 - t).
      clip("hop", 0, "translation", "CUBICSPLINE", "VEC3", [0, 0, 0, 0, 0, 0, 0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0]),
      clip("snap", 1, "scale", "STEP", "VEC3", [1, 1, 1, 1, 0.5, 1]),
      ...[1, 2, 3, 4, 5].map((n) => clip(`swell ${n}`, 3, "weights", "LINEAR", "SCALAR", [0, n / 5])),
    ],
    buffers,
    bufferViews,
    accessors,
  });
}
