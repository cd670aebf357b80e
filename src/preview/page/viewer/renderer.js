// Draws surfaces and a floor with WebGL 2.

/** @import { Model, Block, Material, Texture } from "./data.js" */
/** @import { DrawBatch } from "./posed_model.js" */
import { FLOOR_SHADERS, SHADOW_SHADERS, SURFACE_SHADERS } from "./shaders.js";

/** @typedef {Record<string, number | number[]>} Uniforms */

/** The texels along each side of the shadow map. */
const SHADOW_MAP_SIDE = 512;
/** Blended fragments above this alpha write depth like opaque ones, and those below the least are invisible. */
const [MIN_ALPHA, OPAQUE_ALPHA] = [0.002, 0.9];
const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];
/** In the order of their locations, each with its width and its value where a batch has none. */
const ATTRIBUTES = /** @type {const} */ ([
  ["positions", 3, 0],
  ["normals", 3, 0],
  ["uvs", 2, 0],
  ["colors", 4, 1],
  ["heat", 1, 0],
]);
/** @type {Material} */
const PLAIN = {
  color: [1, 1, 1, 1],
  base: null,
  emissive: [0, 0, 0],
  emissiveMap: null,
  roughness: 0.7,
  cutoff: -1,
  blends: false,
  isDoubleSided: true,
  isUnlit: false,
};

class Program {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string[]} sources The vertex shader and the fragment shader.
   */
  constructor(gl, sources) {
    this.gl = gl;
    this.program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, index) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, sources[index]);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(this.program, shader);
    });
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(this.program)}`);
    /** @type {Map<string, WebGLUniformLocation | null>} */
    this.locations = new Map();
  }

  /** @param {Uniforms} uniforms */
  use(uniforms) {
    const { gl, locations } = this;
    gl.useProgram(this.program);
    for (const [name, value] of Object.entries(uniforms)) {
      if (!locations.has(name)) locations.set(name, gl.getUniformLocation(this.program, name));
      const location = locations.get(name) ?? null;
      if (typeof value === "number") gl[name.endsWith("Map") ? "uniform1i" : "uniform1f"](location, value);
      else if (value.length === 9) gl.uniformMatrix3fv(location, false, value);
      else gl[value.length === 2 ? "uniform2fv" : value.length === 3 ? "uniform3fv" : "uniform4fv"](location, value);
    }
  }
}

export class Renderer {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    // The buffer is kept so that the image can be printed or read back.
    const gl = canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
    if (!gl) throw new Error("this browser has no WebGL 2");
    this.gl = gl;
    this.surfaces = new Program(gl, SURFACE_SHADERS);
    this.shadows = new Program(gl, SHADOW_SHADERS);
    this.floor = new Program(gl, FLOOR_SHADERS);
    /** @type {Map<DrawBatch, {array: WebGLVertexArrayObject, buffers: WebGLBuffer[], sent: unknown[]}>} */
    this.uploads = new Map();
    /** @type {Map<Texture, {image: WebGLTexture, sampler: WebGLSampler}>} */
    this.textures = new Map();

    this.white = this.newTexture();
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4).fill(255));
    this.shadowMap = this.newTexture();
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, SHADOW_MAP_SIDE, SHADOW_MAP_SIDE);
    this.shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.shadowMap, 0);
    ATTRIBUTES.forEach(([, , fallback], location) => gl.vertexAttrib4f(location, fallback, fallback, fallback, 1));
  }

  newTexture() {
    const texture = this.gl.createTexture();
    this.gl.bindTexture(this.gl.TEXTURE_2D, texture);
    this.gl.texParameteri(this.gl.TEXTURE_2D, this.gl.TEXTURE_MIN_FILTER, this.gl.LINEAR);
    return texture;
  }

  /**
   * Returns the names of the images that the browser cannot decode.
   * @param {Block} block
   * @param {Model} model
   */
  async loadTextures(block, model) {
    const { gl } = this;
    /** @type {ImageBitmapOptions} */
    const asStored = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    /** @type {(bytes: Uint8Array<ArrayBuffer>) => Promise<WebGLTexture>} */
    const load = async (bytes) => {
      let bitmap = await createImageBitmap(new Blob([bytes]), asStored);
      const maxSide = gl.getParameter(gl.MAX_TEXTURE_SIZE);
      if (Math.max(bitmap.width, bitmap.height) > maxSide) {
        const [resizeWidth, resizeHeight] = [bitmap.width, bitmap.height].map((side) => Math.min(side, maxSide));
        bitmap = await createImageBitmap(bitmap, { ...asStored, resizeWidth, resizeHeight });
      }
      const texture = this.newTexture();
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
      gl.generateMipmap(gl.TEXTURE_2D);
      return texture;
    };
    const images = await Promise.all(
      model.images.map((image) => image && load(block.bytes(image.bytes)).catch(() => null)),
    );
    for (const texture of model.materials.flatMap((material) => [material.base, material.emissiveMap])) {
      const image = texture && images[texture.image];
      if (!texture || !image) continue;
      const sampler = gl.createSampler();
      gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_S, texture.wrap[0]);
      gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_T, texture.wrap[1]);
      gl.samplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
      gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, texture.isNearest ? gl.NEAREST : gl.LINEAR);
      this.textures.set(texture, { image, sampler });
    }
    return model.images.flatMap((image, index) => (image && !images[index] ? [image.name] : []));
  }

  /**
   * Positions and normals are edited in place, and are sent each time. Any other list is sent when it is a new one.
   * @param {DrawBatch} batch
   */
  upload(batch) {
    const { gl } = this;
    const upload = this.uploads.get(batch) ?? {
      array: gl.createVertexArray(),
      buffers: Array.from({ length: ATTRIBUTES.length + 1 }, () => gl.createBuffer()),
      sent: /** @type {unknown[]} */ ([]),
    };
    this.uploads.set(batch, upload);
    gl.bindVertexArray(upload.array);
    [...ATTRIBUTES.map(([name]) => batch[name]), batch.indices].forEach((values, location) => {
      if (location > 1 && upload.sent[location] === values) return;
      upload.sent[location] = values;
      const target = values === batch.indices ? gl.ELEMENT_ARRAY_BUFFER : gl.ARRAY_BUFFER;
      gl.bindBuffer(target, upload.buffers[location]);
      gl.bufferData(target, values, location > 1 ? gl.STATIC_DRAW : gl.DYNAMIC_DRAW);
      if (values === batch.indices) return;
      gl.vertexAttribPointer(location, ATTRIBUTES[location][1], gl.FLOAT, false, 0, 0);
      gl[values.length > 0 ? "enableVertexAttribArray" : "disableVertexAttribArray"](location);
    });
  }

  /**
   * @param {[x: number, y: number, width: number, height: number]} viewport
   * @param {Uniforms} uniforms The camera and the floor.
   * @param {DrawBatch[]} solids
   * @param {DrawBatch[]} overlays These show through the solids.
   */
  draw(viewport, uniforms, solids, overlays) {
    const { gl } = this;
    [...solids, ...overlays].forEach((batch) => this.upload(batch));
    const blending = solids.filter((batch) => batch.material?.blends && batch.heat.length === 0);
    [gl.DEPTH_TEST, gl.CULL_FACE].forEach((feature) => gl.disable(feature));

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.viewport(0, 0, SHADOW_MAP_SIDE, SHADOW_MAP_SIDE);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.MAX);
    this.shadows.use(uniforms);
    solids.filter((batch) => !blending.includes(batch)).forEach((batch) => this.submit(batch, 2));

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(...viewport);
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.activeTexture(gl.TEXTURE2);
    gl.bindTexture(gl.TEXTURE_2D, this.shadowMap);
    this.floor.use({ ...uniforms, shadowMap: 2 });
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLES, 0, 3);

    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.surfaces.use({ ...uniforms, baseMap: 0, emissiveMap: 1 });
    // The nearly opaque part of what blends goes with the solids, which spares sorting hair by depth.
    solids.forEach((batch) => this.shade(batch, blending.includes(batch) ? [OPAQUE_ALPHA, 9] : null));
    gl.depthMask(false);
    blending.forEach((batch) => this.shade(batch, [MIN_ALPHA, OPAQUE_ALPHA]));
    gl.depthMask(true);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.surfaces.use({ dimming: 0 });
    overlays.forEach((batch) => this.shade(batch, null));
  }

  /**
   * @param {DrawBatch} batch
   * @param {number[] | null} alphas The range to draw, of a batch that blends.
   */
  shade(batch, alphas) {
    const { gl } = this;
    const material = (batch.heat.length === 0 && batch.material) || PLAIN;
    const [base, emissive] = [material.base, material.emissiveMap].map((texture, unit) => {
      const loaded = texture && this.textures.get(texture);
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, loaded?.image ?? this.white);
      gl.bindSampler(unit, loaded?.sampler ?? null);
      return loaded && texture.uvToImage;
    });
    this.surfaces.use({
      baseColor: material.color,
      emissive: material.emissiveMap && !emissive ? [0, 0, 0] : material.emissive,
      uvToBase: base ?? IDENTITY,
      uvToEmissive: emissive ?? IDENTITY,
      roughness: material.roughness,
      drawnAlphas: alphas ?? [material.cutoff, 9],
      blends: Number(alphas !== null),
      isUnlit: Number(material.isUnlit),
      showsHeat: Number(batch.heat.length > 0),
      isFlat: Number(batch.normals.length === 0),
    });
    gl[material.isDoubleSided ? "disable" : "enable"](gl.CULL_FACE);
    gl.frontFace(batch.isMirrored ? gl.CW : gl.CCW);
    this.submit(batch, 1);
  }

  /**
   * @param {DrawBatch} batch
   * @param {number} instances
   */
  submit(batch, instances) {
    const { gl } = this;
    gl.bindVertexArray(this.uploads.get(batch)?.array ?? null);
    gl.drawElementsInstanced(gl.TRIANGLES, batch.indices.length, gl.UNSIGNED_INT, 0, instances);
  }
}
