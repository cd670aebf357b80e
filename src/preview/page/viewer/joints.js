// The joint tree, and what is said of the selected joint.

/** @import { Bone, Joint } from "./data.js" */
/** @import { Viewer } from "./viewer.js" */
import { byId, element } from "./dom.js";
import { isFound, termsOf } from "./search.js";

/** Deeper joints are indented no further, so that their names stay in sight. */
const DEEPEST_INDENT = 14;

/**
 * Each bone followed by those below it.
 * @param {Bone[]} bones
 */
function inTreeOrder(bones) {
  const children = Map.groupBy(bones, (bone) => bone.parent);
  /** @type {(parent: number | null, depth: number) => {bone: Bone, depth: number}[]} */
  const below = (parent, depth) => (children.get(parent) ?? []).map((bone) => ({ bone, depth })).reverse();
  const ordered = [];
  for (let waiting = below(null, 0), next = waiting.pop(); next; next = waiting.pop()) {
    ordered.push({ ...next, hasChildren: children.has(next.bone.node) });
    waiting.push(...below(next.bone.node, next.depth + 1));
  }
  return ordered;
}

export class JointTree {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.filter = byId("joint-filter", HTMLInputElement);
    this.filter.oninput = () => this.fold();
    this.rows = viewer.results.flatMap(({ model }, index) =>
      inTreeOrder(model.bones).map(({ bone, depth, hasChildren }) => {
        /** @type {Joint} */
        const joint = [index, bone.node];
        const own = model.nodes[bone.node].name || `node ${bone.node}`;
        const name = depth === 0 && viewer.results.length > 1 ? `${model.name}/${own}` : own;
        const twisty = element("button", {
          className: "twisty",
          disabled: !hasChildren,
          ariaLabel: `Fold ${name}`,
          ariaExpanded: "true",
        });
        twisty.onclick = () => {
          twisty.ariaExpanded = `${twisty.ariaExpanded === "false"}`;
          this.fold();
        };
        const button = element("button", { className: `name ${bone.kind}`, title: bone.role ?? name }, name);
        button.onclick = () => this.select(button.ariaPressed === "true" ? null : joint);
        const row = element("div", { className: "row" }, twisty, button);
        byId("joints", HTMLElement).append(row);
        return { joint, name, terms: termsOf(bone), depth, row, twisty, button };
      }),
    );
    this.fold();
    this.select(viewer.joint);
  }

  /** Shows the rows that fit the filter, or with no filter those that are not folded away. */
  fold() {
    const isFiltered = this.filter.value.trim() !== "";
    let foldedAt = Infinity;
    for (const { name, terms, depth, row, twisty } of this.rows) {
      if (depth <= foldedAt) foldedAt = twisty.ariaExpanded === "false" ? depth : Infinity;
      row.hidden = isFiltered ? !isFound(this.filter.value, name, terms) : depth > foldedAt;
      row.style.paddingLeft = `${isFiltered ? 0 : 8 * Math.min(depth, DEEPEST_INDENT)}px`;
    }
    byId("no-joints", HTMLElement).hidden = !isFiltered || this.rows.some(({ row }) => !row.hidden);
  }

  /** @param {Joint | null} joint */
  select(joint) {
    const { viewer } = this;
    viewer.joint = joint;
    viewer.updateHeatMap();
    for (const { button, joint: other } of this.rows) {
      button.ariaPressed = `${other[0] === joint?.[0] && other[1] === joint[1]}`;
      if (button.ariaPressed === "true") button.scrollIntoView({ block: "nearest" });
    }
  }

  /** Writes the legend for the frame that was just drawn. */
  describe() {
    const { joint, jointPosition, results, showsWeights } = this.viewer;
    byId("legend", HTMLElement).hidden = !joint;
    byId("follow", HTMLInputElement).disabled = byId("weights", HTMLInputElement).disabled = !joint;
    if (!joint) return;
    const { model, shown } = results[joint[0]];
    const moved = shown.reduce((sum, { heat }) => heat.reduce((count, weight) => count + Number(weight > 0), sum), 0);
    byId("joint-name", HTMLElement).textContent = model.nodes[joint[1]].name;
    byId("joint-position", HTMLElement).textContent =
      `${jointPosition.map((metres) => (metres + 1e-9).toFixed(3)).join(", ")} m`;
    byId("joint-vertices", HTMLElement).textContent = `moves ${moved} ${moved === 1 ? "vertex" : "vertices"}`;
    byId("heat", HTMLElement).hidden = !showsWeights || shown.length === 0;
  }
}
