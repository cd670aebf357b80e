// What is on show: the clip, the time, the camera and the selected joint.

/** @import { Block, Joint, Show, Take } from "./data.js" */
/** @import { Surface } from "./figure.js" */
/** @import { Vector } from "./math.js" */
/** @import { Renderer } from "./renderer.js" */
import { Figure } from "./figure.js";
import { add, cross, dot, scaled } from "./math.js";
import { poseOf } from "./pose.js";

/** The tangent of half the angle that the lens takes in. */
const HALF_ANGLE = 0.2;
/** How close a click must come to a joint, in CSS pixels. */
const PICKING_RADIUS = 14;

/**
 * @param {Take} take
 * @param {number} share Of the clip's duration.
 */
function alongPath({ path }, share) {
  const place = share * (path.length - 1);
  const before = Math.floor(place);
  return add(scaled(path[before], 1 + before - place), path[Math.ceil(place)], place - before);
}

export class Viewer {
  /**
   * @param {Show} show
   * @param {Block} block
   * @param {HTMLCanvasElement} canvas
   * @param {Renderer} renderer
   */
  constructor(show, block, canvas, renderer) {
    this.show = show;
    this.block = block;
    this.canvas = canvas;
    this.renderer = renderer;
    /** Per stage and actor. */
    this.figures = show.stages.map((stage) => stage.actors.map((actor) => new Figure(block, actor)));
    this.act = show.acts[show.start.act];
    this.seconds = 0;
    this.speed = 1;
    this.isPlaying = false;
    this.showsSource = true;
    this.showsSkeleton = show.start.skeleton;
    this.showsWeights = show.start.weights;
    this.follows = show.start.follow;
    /** A joint of the result. */
    this.joint = show.start.joint;
    /** Where that joint was last drawn, in metres. */
    this.jointPlace = [0, 0, 0];
    this.camera = this.firstCamera();
    /** @type {{joint: Joint, x: number, y: number}[]} */
    this.pickable = [];
    this.isStale = true;
    this.weigh();
  }

  /** Angles are radians, and `pan` counts in halves of the frame's height. */
  firstCamera() {
    return { round: this.show.start.round, up: this.show.start.up, zoom: 1, pan: [0, 0] };
  }

  get results() {
    return this.figures[this.figures.length - 1];
  }

  /** @param {number} stage */
  jointOn(stage) {
    const { joint } = this;
    if (!joint || this.figures[stage] === this.results) return joint;
    return this.results[joint[0]].actor.bones.find((bone) => bone.node === joint[1])?.counterpart ?? null;
  }

  /** Call after changing `joint` or `showsWeights`. */
  weigh() {
    this.figures.forEach((figures, stage) => {
      const joint = this.showsWeights ? this.jointOn(stage) : null;
      figures.forEach((figure, actor) => figure.weigh(joint?.[0] === actor ? joint[1] : null));
    });
  }

  /**
   * The joint that is drawn at a place on the canvas.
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
    const stages = [...this.figures.keys()].slice(this.showsSource ? 0 : -1);
    /** @type {(place: number) => number} */
    const edge = (place) => Math.round((width * place) / stages.length);
    stages.forEach((stage, place) => this.drawStage(stage, edge(place), edge(place + 1) - edge(place), height));
  }

  /**
   * @param {number} stage
   * @param {number} left
   * @param {number} width
   * @param {number} height
   */
  drawStage(stage, left, width, height) {
    const [figures, take, joint] = [this.figures[stage], this.act.takes[stage], this.jointOn(stage)];
    const { size, step, floor, reach } = take;
    const poses = figures.map(({ actor, values }, index) =>
      poseOf(this.block, actor, take.clips[index], this.seconds, values),
    );
    const jointPlace = joint && poses[joint[0]].nodeToWorld[joint[1]].slice(9);
    const followed = this.follows ? jointPlace : null;
    const origin = followed ?? alongPath(take, this.act.duration > 0 ? this.seconds / this.act.duration : 0);

    const { round, up, zoom, pan } = this.camera;
    // Fitted to the first view alone, so that the size holds steady while the camera orbits.
    const tilt = Math.abs(this.show.start.up);
    const needed = Math.max(reach[1] * Math.cos(tilt) + reach[0] * Math.sin(tilt), (reach[0] * height) / width);
    const fitted = followed ? (this.show.start.span ?? size / 3) / 2 : 1.18 * needed;
    const halfHeight = fitted / size / zoom;
    const distance = Math.max(halfHeight / HALF_ANGLE, 1.5);
    const heading = this.show.stages[stage].heading + round;
    const back = [Math.sin(heading) * Math.cos(up), Math.sin(up), Math.cos(heading) * Math.cos(up)];
    const right = [Math.cos(heading), 0, -Math.sin(heading)];
    const axes = [right, cross(back, right), back];
    const eye = add(add(scaled(back, distance), axes[0], pan[0] * halfHeight), axes[1], pan[1] * halfHeight);
    const lens = scaled([height / width, 1], distance / halfHeight);

    /** @type {Surface[]} */
    const solids = figures.flatMap((figure) => figure.shown);
    /** @type {Surface[]} */
    const overlays = [];
    const drawsBones = figures.map((figure) => this.showsSkeleton || figure.shown.length === 0);
    figures.forEach((figure, actor) => {
      figure.deform(poses[actor], origin);
      if (!drawsBones[actor]) return;
      const isBare = figure.shown.length === 0;
      figure.buildSkeleton(
        poses[actor],
        origin,
        size * (isBare ? 0.02 : 0.011),
        joint?.[0] === actor ? joint[1] : null,
      );
      (isBare ? solids : overlays).push(figure.skeleton);
    });
    const shadowReach = 1 + reach[0] / size;
    const setting = {
      viewToWorld: axes.flat(),
      eye,
      lens,
      near: 0.1 * distance,
      size,
      shadowReach,
      // Bones stand out against dulled colours, but a heat map must stay true.
      dimming: overlays.length > 0 && !(joint && this.showsWeights) ? 0.45 : 0,
      floorHeight: (floor - origin[1]) / size,
      floorReach: Math.max(1.3 * shadowReach, 2.5 * halfHeight),
      gridStep: step / size,
      gridOffset: [(origin[0] / step) % 1, (origin[2] / step) % 1],
    };
    this.renderer.draw([left, 0, width, height], setting, solids, overlays);

    if (figures !== this.results) return;
    this.jointPlace = jointPlace ?? this.jointPlace;
    /** @type {(place: Vector) => {x: number, y: number}} */
    const onCanvas = (place) => {
      const [x, y, z] = axes.map((axis) => dot(axis, add(scaled(add(place, origin, -1), 1 / size), eye, -1)));
      return {
        x: (left + (width * (1 - (x * lens[0]) / z)) / 2) / devicePixelRatio,
        y: (height * (1 + (y * lens[1]) / z)) / 2 / devicePixelRatio,
      };
    };
    this.pickable = figures.flatMap((figure, actor) =>
      (drawsBones[actor] ? figure.actor.bones : []).map(({ node }) => ({
        joint: /** @type {Joint} */ ([actor, node]),
        ...onCanvas(poses[actor].nodeToWorld[node].slice(9)),
      })),
    );
  }
}
