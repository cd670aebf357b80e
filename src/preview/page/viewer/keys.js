// The keys that play and step, whichever control was last clicked.

/**
 * @param {() => void} toggle
 * @param {(frames: number) => void} step
 */
export function listenToKeys(toggle, step) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = { " ": toggle, ArrowLeft: () => step(-1), ArrowRight: () => step(1) };
  // Whoever reaches a control with Tab has only these keys to work it with.
  let isTabbing = false;
  /** @param {KeyboardEvent} event */
  const actionFor = ({ target, key, altKey, ctrlKey, metaKey }) => {
    const usesKey = key === " " ? "[type=checkbox], select, summary, button" : "[type=range]:not(#time), select";
    const isKept = target instanceof Element && target.matches(`[type=search]${isTabbing ? `, ${usesKey}` : ""}`);
    return isKept || altKey || ctrlKey || metaKey ? undefined : actions[key];
  };
  addEventListener("pointerdown", () => (isTabbing = false));
  addEventListener("keydown", (event) => {
    isTabbing ||= event.key === "Tab";
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || action !== toggle) action();
  });
  // Space presses a control as it comes up.
  addEventListener("keyup", (event) => actionFor(event) && event.preventDefault());
}
