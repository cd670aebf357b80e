// The controls for a character's slots, meshes and sliders.

/** @import { PosedModel } from "./posed_model.js" */
import { element, labelled } from "./dom.js";

/** A longer list of expressions starts folded, so that it does not bury the other controls. */
const MAX_OPEN_EXPRESSIONS = 12;

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {boolean} open
 */
function section(title, rows, open = true) {
  return rows.length === 0 ? [] : [element("details", { open }, element("summary", {}, title), ...rows)];
}

/**
 * A list of names, after an entry for none of them.
 * @param {string} none
 * @param {[value: number, name: string][]} choices
 * @param {(choice: number) => void} choose Gets -1 for none.
 */
function menu(none, choices, choose) {
  const options = choices.map(([value, name]) => new Option(name, `${value}`));
  const select = element(
    "select",
    { onchange: () => choose(Number(select.value)) },
    new Option(none, "-1"),
    ...options,
  );
  return select;
}

/** @param {PosedModel} posedModel */
function wardrobeRows(posedModel) {
  const { parts, looks } = posedModel.model;
  /** @type {(slot: string) => number} */
  const partIn = (slot) => [...posedModel.worn].find((part) => parts[part].slots.includes(slot)) ?? -1;
  const slots = [...new Set(parts.flatMap((part) => part.slots.slice(0, 1)))].map((slot) => {
    /** @type {[number, string][]} */
    const choices = parts.flatMap((part, index) => (part.slots.includes(slot) ? [[index, part.name]] : []));
    const select = menu("nothing", choices, (chosen) => {
      // A robe comes off when any slot that it fills is wanted.
      for (const wanted of parts[chosen]?.slots ?? [slot]) posedModel.worn.delete(partIn(wanted));
      if (chosen >= 0) posedModel.worn.add(chosen);
      update();
    });
    return { slot, select };
  });
  const lookMenu = menu(
    "custom",
    looks.map((look, index) => [index, look.name]),
    (chosen) => {
      posedModel.worn = new Set(looks[chosen]?.parts ?? posedModel.worn);
      update();
    },
  );
  function update() {
    const { worn } = posedModel;
    slots.forEach(({ slot, select }) => (select.value = `${partIn(slot)}`));
    const look = looks.findIndex((it) => it.parts.length === worn.size && it.parts.every((part) => worn.has(part)));
    lookMenu.value = `${look}`;
    posedModel.dress();
  }
  update();
  return [
    ...(looks.length > 0 ? [labelled("look", lookMenu)] : []),
    ...slots.map(({ slot, select }) => labelled(slot, select)),
  ];
}

/** @param {PosedModel} posedModel */
function meshRows(posedModel) {
  return posedModel.model.instances
    .filter((instance) => instance.part === null || instance.startsHidden)
    .map((instance) => {
      const box = element("input", { type: "checkbox", checked: !instance.startsHidden });
      box.onchange = () => {
        posedModel.hidden[box.checked ? "delete" : "add"](instance);
        posedModel.dress();
      };
      return element("label", { className: "check", title: instance.name }, box, element("span", {}, instance.name));
    });
}

/** @param {PosedModel} posedModel */
function sliderRows(posedModel) {
  const { sliders, presets } = posedModel.model;
  const controls = sliders.map(({ name, range, value, isExpression }, index) => {
    const input = element("input", { type: "range", min: `${range[0]}`, max: `${range[1]}`, step: "any" });
    const shown = element("output");
    /** @param {number} to */
    const set = (to) => {
      input.valueAsNumber = posedModel.values[index] = to;
      shown.value = to.toFixed(2);
    };
    set(value);
    input.oninput = () => {
      set(input.valueAsNumber);
      presetMenu.value = "-1";
    };
    return { set, isExpression, row: labelled(name, input, shown) };
  });
  const presetMenu = menu(
    "custom",
    presets.map((preset, index) => [index, preset.name]),
    (chosen) => {
      presets[chosen]?.values.forEach((value, index) => controls[index].set(value));
    },
  );
  const [shaping, expressions] = [false, true].map((wanted) => {
    const rows = controls.filter((control) => control.isExpression === wanted).map((control) => control.row);
    const reset = element("button", {}, wanted ? "Reset expressions" : "Reset sliders");
    reset.onclick = () => {
      controls.forEach((control, index) => control.isExpression === wanted && control.set(sliders[index].value));
      if (!wanted) presetMenu.value = "-1";
    };
    return rows.length > 0 ? [...rows, reset] : [];
  });
  return { shaping: presets.length > 0 ? [labelled("preset", presetMenu), ...shaping] : shaping, expressions };
}

/**
 * @param {PosedModel} posedModel
 * @param {string} prefix Tells it from other characters.
 */
export function dressingPanels(posedModel, prefix) {
  const { shaping, expressions } = sliderRows(posedModel);
  return [
    ...section(`${prefix}Slots`, wardrobeRows(posedModel)),
    ...section(`${prefix}Meshes`, meshRows(posedModel)),
    ...section(`${prefix}Sliders`, shaping),
    ...section(`${prefix}Expressions`, expressions, expressions.length <= MAX_OPEN_EXPRESSIONS),
  ];
}
