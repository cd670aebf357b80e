// The data that the page is given. Long lists of numbers lie in one compressed block, and a span says where.

/**
 * @typedef {[offset: number, count: number]} Span
 * @typedef {[model: number, node: number]} Joint
 *
 * @typedef {object} Plan
 * @property {string} title
 * @property {ModelGroup[]} groups The source if there is one, and then the result.
 * @property {Playback[]} playbacks The rest pose, and then the clips.
 * @property {{playback: number, azimuth: number, elevation: number, skeleton: boolean, joint: Joint | null,
 *   weights: boolean, follow: boolean, span: number | null}} start
 *
 * @typedef {{heading: number, models: Model[]}} ModelGroup
 * @typedef {{name: string, frameRate: number, duration: number, framings: Framing[]}} Playback
 *
 * @typedef {object} Framing How one group is framed during one clip.
 * @property {(number | null)[]} clips Per model.
 * @property {number} size
 * @property {number} floor
 * @property {number} gridStep The side of the floor's squares.
 * @property {number[][]} path What the camera looks at, at evenly spaced times.
 * @property {[radius: number, halfHeight: number]} bounds A cylinder around all that must be in sight.
 *
 * @typedef {object} Model
 * @property {string} name
 * @property {SceneNode[]} nodes Parents first.
 * @property {Bone[]} bones
 * @property {{joints: number[], meshToJoint: Span}[]} skins
 * @property {Instance[]} instances
 * @property {Primitive[][]} meshes
 * @property {Material[]} materials
 * @property {({name: string, bytes: Span} | null)[]} images
 * @property {({start: number, duration: number, tracks: Track[]} | null)[]} clips
 * @property {{name: string, slots: string[]}[]} parts
 * @property {{name: string, parts: number[]}[]} looks
 * @property {number[]} worn
 * @property {Slider[]} sliders
 * @property {{name: string, values: number[]}[]} presets
 *
 * @typedef {object} SceneNode
 * @property {string} name
 * @property {number | null} parent
 * @property {number[]} rest A translation, a quaternion and a scale.
 * @property {number[]} morphWeights
 * @property {boolean} isProp It has no bone under it, so it scales with its parent's geometry.
 *
 * @typedef {object} Bone
 * @property {number} node
 * @property {number | null} parent
 * @property {"left" | "right" | "middle" | "rootLink"} kind
 * @property {string | null} role Such as `leftLowerArm`.
 * @property {Joint | null} counterpart The same joint in the source.
 *
 * @typedef {object} Instance A mesh on a node.
 * @property {string} name
 * @property {number} node
 * @property {number} mesh
 * @property {number | null} skin
 * @property {number | null} parentJoint The joint that it follows, if it has no skin.
 * @property {number | null} part
 * @property {boolean} startsHidden
 * @property {{node: number, triangles: Span}[]} covers
 * @property {string | null} layerPart What corrections call its part.
 * @property {{target: number, wornWith: string, triangles: Span}[]} corrections
 *
 * @typedef {{vertices: Span, positions: Span, normals: Span}} Morph
 * @typedef {{indices: Span, positions: Span, normals: Span, uvs: Span, colors: Span, perVertex: number, joints: Span,
 *   weights: Span, morphs: Morph[], material: number}} Primitive
 * @typedef {{image: number, wrap: number[], isNearest: boolean, uvToImage: number[]}} Texture
 * @typedef {{color: number[], base: Texture | null, emissive: number[], emissiveMap: Texture | null, roughness: number,
 *   cutoff: number, blends: boolean, isDoubleSided: boolean, isUnlit: boolean}} Material
 * @typedef {[node: number, property: "t" | "r" | "s" | "w", interpolation: "step" | "linear" | "cubic", times: Span,
 *   values: Span]} Track
 *
 * @typedef {object} Slider
 * @property {string} name
 * @property {number[]} range
 * @property {number} value
 * @property {boolean} isExpression
 * @property {[node: number, target: number, sign: number][]} morphs
 * @property {{node: number, offset: number[], rotation: number[], scale: number[], branchScale: number}[]} joints
 */

/** The block of numbers. */
export class Block {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.buffer = buffer;
  }

  /** @param {string} base64 */
  static async unpack(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Block(await new Response(stream).arrayBuffer());
  }

  /** @param {Span} span */
  floats([offset, count]) {
    return new Float32Array(this.buffer, offset, count);
  }

  /** @param {Span} span */
  integers([offset, count]) {
    return new Uint32Array(this.buffer, offset, count);
  }

  /** @param {Span} span */
  bytes([offset, count]) {
    return new Uint8Array(this.buffer, offset, count);
  }
}
