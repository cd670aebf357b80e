// Names from files reach the page only as text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`the page has no #${id}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  // After Back, a browser would restore the control's value and not the viewer's state.
  if (tag === "input" || tag === "select") made.setAttribute("autocomplete", "off");
  made.append(...children);
  return made;
}

/**
 * A control with its name before it.
 * @param {string} name
 * @param {HTMLElement[]} controls
 */
export function labelled(name, ...controls) {
  controls[0].ariaLabel = name;
  return element("label", { className: "field", title: name }, element("span", {}, name), ...controls);
}
