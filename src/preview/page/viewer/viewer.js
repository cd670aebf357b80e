// The viewer's state: the clip, the time, the camera and the selected joint.

/** @import { Block, Joint, Plan, Framing } from "./data.js" */
/** @import { DrawBatch } from "./posed_model.js" */
/** @import { Vector } from "./math.js" */
/** @import { Renderer } from "./renderer.js" */
import { PosedModel } from "./posed_model.js";
import { add, cross, dot, scaled } from "./math.js";
import { poseOf } from "./pose.js";
import { Reach } from "./reach.js";

/** The tangent of half the vertical field of view. */
const TAN_HALF_FOV = 0.2;
/** How close a click must come to a joint, in CSS pixels. */
const PICKING_RADIUS = 14;
/** The frame's height over that of what it must hold, which leaves a border. */
const FRAME_MARGIN = 1.18;
/** The near plane, as a fraction of the camera's distance. */
const NEAR_PLANE = 0.1;
/** The floor's least radius in half-heights of the frame, so that it still fills a view that is zoomed out. */
const MIN_FLOOR_RADIUS = 2.5;
// These are the CPU renderer's, and `render/` explains them.
const [MAX_BONE_RADIUS, MAX_OVERLAY_RADIUS] = [0.02, 0.011];
const [CLOSE_UP_MAGNIFICATION, MIN_CLOSE_UP_DISTANCE] = [3, 1.5];
const [DIMMING, FADE_RADIUS] = [0.45, 1.3];

/**
 * @param {Framing} framing
 * @param {number} fraction Of the clip's duration.
 */
function alongPath({ path }, fraction) {
  const position = fraction * (path.length - 1);
  const before = Math.floor(position);
  return add(scaled(path[before], 1 + before - position), path[Math.ceil(position)], position - before);
}

export class Viewer {
  /**
   * @param {Plan} plan
   * @param {Block} block
   * @param {HTMLCanvasElement} canvas
   * @param {Renderer} renderer
   */
  constructor(plan, block, canvas, renderer) {
    this.plan = plan;
    this.block = block;
    this.canvas = canvas;
    this.renderer = renderer;
    /** Per group and model. */
    this.posedModels = plan.groups.map((group) => group.models.map((model) => new PosedModel(block, model)));
    this.playback = plan.playbacks[plan.start.playback];
    this.seconds = 0;
    this.speed = 1;
    this.isPlaying = false;
    this.showsSource = true;
    this.showsSkeleton = plan.start.skeleton;
    this.showsWeights = plan.start.weights;
    this.follows = plan.start.follow;
    /** A joint of the result. */
    this.joint = plan.start.joint;
    /** Where that joint was last drawn, in metres. */
    this.jointPosition = [0, 0, 0];
    this.camera = this.firstCamera();
    /** @type {Reach | null} Of the result, since its controls changed it. */
    this.reach = null;
    /** @type {{joint: Joint, x: number, y: number}[]} */
    this.pickable = [];
    this.isStale = true;
    this.updateHeatMap();
  }

  /** Angles are radians, and `pan` counts in halves of the frame's height. */
  firstCamera() {
    return { azimuth: this.plan.start.azimuth, elevation: this.plan.start.elevation, zoom: 1, pan: [0, 0] };
  }

  resetView() {
    this.camera = this.firstCamera();
    this.reach = null;
  }

  /** The names of the models on show that have no clip to play along with this one. */
  get resting() {
    if (this.playback === this.plan.playbacks[0]) return [];
    const groups = this.plan.groups.map(({ models }, group) =>
      models.filter((model, index) => {
        const couldMove = model.bones.length > 0 || model.clips.length > 0;
        return couldMove && this.playback.framings[group].clips[index] === null;
      }),
    );
    return groups.slice(this.showsSource ? 0 : -1).flatMap((models) => models.map((model) => model.name));
  }

  /**
   * What must be in sight of a group that has been deformed for this frame.
   * @param {number} group
   */
  reachOf(group) {
    const framing = this.playback.framings[group];
    if (this.posedModels[group] !== this.results) return new Reach(framing);
    const isChanged = this.results.some((posedModel) => posedModel.isChanged);
    if (!isChanged || this.reach?.framing !== framing) this.reach = new Reach(framing);
    if (isChanged) this.reach.include(this.results.flatMap((posedModel) => posedModel.shown));
    return this.reach;
  }

  get results() {
    return this.posedModels[this.posedModels.length - 1];
  }

  /** @param {number} group */
  jointOn(group) {
    const { joint } = this;
    if (!joint || this.posedModels[group] === this.results) return joint;
    return this.results[joint[0]].model.bones.find((bone) => bone.node === joint[1])?.counterpart ?? null;
  }

  /** Call after changing `joint` or `showsWeights`. */
  updateHeatMap() {
    this.posedModels.forEach((posedModels, group) => {
      const joint = this.showsWeights ? this.jointOn(group) : null;
      posedModels.forEach((posedModel, model) => posedModel.updateHeatMap(joint?.[0] === model ? joint[1] : null));
    });
  }

  /**
   * The joint that is drawn at a point on the canvas.
   * @param {number} x
   * @param {number} y
   */
  pick(x, y) {
    const near = this.pickable.map((it) => ({ joint: it.joint, distance: Math.hypot(it.x - x, it.y - y) }));
    return near.filter((it) => it.distance < PICKING_RADIUS).sort((a, b) => a.distance - b.distance)[0]?.joint;
  }

  draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(Math.round(side * devicePixelRatio), 2),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const groups = [...this.posedModels.keys()].slice(this.showsSource ? 0 : -1);
    /** @type {(column: number) => number} */
    const edge = (column) => Math.round((width * column) / groups.length);
    groups.forEach((group, column) => this.drawGroup(group, edge(column), edge(column + 1) - edge(column), height));
  }

  /**
   * @param {number} group
   * @param {number} left
   * @param {number} width
   * @param {number} height
   */
  drawGroup(group, left, width, height) {
    const [posedModels, framing, joint] = [this.posedModels[group], this.playback.framings[group], this.jointOn(group)];
    const { size, gridStep, floor } = framing;
    const poses = posedModels.map(({ model, values }, index) =>
      poseOf(this.block, model, framing.clips[index], this.seconds, values),
    );
    const jointPosition = joint && poses[joint[0]].nodeToWorld[joint[1]].slice(9);
    const followed = this.follows ? jointPosition : null;
    const origin =
      followed ?? alongPath(framing, this.playback.duration > 0 ? this.seconds / this.playback.duration : 0);
    posedModels.forEach((posedModel, model) => posedModel.deform(poses[model], origin));
    const { radius, bottom, top } = followed ? new Reach(framing) : this.reachOf(group);
    const [bounds, target] = [
      [radius, (top - bottom) / 2],
      [0, (top + bottom) / 2 / size, 0],
    ];

    const { azimuth, elevation, zoom, pan } = this.camera;
    // Fitted to the first view alone, so that the size holds steady while the camera orbits.
    const tilt = Math.abs(this.plan.start.elevation);
    const needed = Math.max(bounds[1] * Math.cos(tilt) + bounds[0] * Math.sin(tilt), (bounds[0] * height) / width);
    const fitted = followed ? (this.plan.start.span ?? size / CLOSE_UP_MAGNIFICATION) / 2 : FRAME_MARGIN * needed;
    const halfHeight = fitted / size / zoom;
    const distance = Math.max(halfHeight / TAN_HALF_FOV, MIN_CLOSE_UP_DISTANCE);
    const heading = this.plan.groups[group].heading + azimuth;
    const back = [
      Math.sin(heading) * Math.cos(elevation),
      Math.sin(elevation),
      Math.cos(heading) * Math.cos(elevation),
    ];
    const right = [Math.cos(heading), 0, -Math.sin(heading)];
    const axes = [right, cross(back, right), back];
    const eye = add(add(add(target, back, distance), axes[0], pan[0] * halfHeight), axes[1], pan[1] * halfHeight);
    const lens = scaled([height / width, 1], distance / halfHeight);

    /** @type {DrawBatch[]} */
    const solids = posedModels.flatMap((posedModel) => posedModel.shown);
    /** @type {DrawBatch[]} */
    const overlays = [];
    const drawsBones = posedModels.map((posedModel) => this.showsSkeleton || posedModel.shown.length === 0);
    posedModels.forEach((posedModel, model) => {
      if (!drawsBones[model]) return;
      const isBare = posedModel.shown.length === 0;
      posedModel.buildSkeleton(
        poses[model],
        origin,
        size * (isBare ? MAX_BONE_RADIUS : MAX_OVERLAY_RADIUS),
        joint?.[0] === model ? joint[1] : null,
      );
      (isBare ? solids : overlays).push(posedModel.skeleton);
    });
    const shadowExtent = 1 + bounds[0] / size;
    const uniforms = {
      viewToWorld: axes.flat(),
      eye,
      lens,
      near: NEAR_PLANE * distance,
      size,
      shadowExtent,
      // Bones stand out against dulled colours, but a heat map must stay true.
      dimming: overlays.length > 0 && !(joint && this.showsWeights) ? DIMMING : 0,
      floorHeight: (floor - origin[1]) / size,
      floorRadius: Math.max(FADE_RADIUS * shadowExtent, MIN_FLOOR_RADIUS * halfHeight),
      gridStep: gridStep / size,
      gridOffset: [(origin[0] / gridStep) % 1, (origin[2] / gridStep) % 1],
    };
    this.renderer.draw([left, 0, width, height], uniforms, solids, overlays);

    if (posedModels !== this.results) return;
    this.jointPosition = jointPosition ?? this.jointPosition;
    /** @type {(position: Vector) => {x: number, y: number}} */
    const onCanvas = (position) => {
      const [x, y, z] = axes.map((axis) => dot(axis, add(scaled(add(position, origin, -1), 1 / size), eye, -1)));
      return {
        x: (left + (width * (1 - (x * lens[0]) / z)) / 2) / devicePixelRatio,
        y: (height * (1 + (y * lens[1]) / z)) / 2 / devicePixelRatio,
      };
    };
    this.pickable = posedModels.flatMap((posedModel, model) =>
      (drawsBones[model] ? posedModel.model.bones : []).map(({ node }) => ({
        joint: /** @type {Joint} */ ([model, node]),
        ...onCanvas(poses[model].nodeToWorld[node].slice(9)),
      })),
    );
  }
}
