// Building the page. Text only ever becomes text nodes, so nothing from a driver is read as markup.
//
// A view builds all of its elements anew each time, and `render` copies the differences into the
// document. So focus, selections and unfolded entries last through every update.

const HANDLERS = ['onclick', 'oninput', 'onchange', 'onsubmit'];

/**
 * @param {Element} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // The page's policy forbids the attribute, but not the property.
  if (name === 'style') /** @type {HTMLElement} */ (element).style.cssText = value;
  else element.setAttribute(name, value);
  if (name === 'value') Object.assign(element, { value });
}

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
const present = (children) => children.flatMap((child) => (child && typeof child !== 'number' ? [child] : []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes One that is false is left out. `data-key` tells an element from its siblings.
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...present(children));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value });
    else if (value !== false) setAttribute(element, name, String(value));
  }
  return element;
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement
  ? `${node.tagName} ${node.dataset.key || node.id || node.className}` : 'text');

/**
 * @param {HTMLElement & {takeOver?: (fresh: HTMLElement) => void}} old
 * @param {HTMLElement} fresh
 */
function update(old, fresh) {
  if (old.takeOver) {
    old.takeOver(fresh);
    return;
  }
  render(old, ...fresh.childNodes);
  // Whether an entry is unfolded is the reader's choice.
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else setAttribute(old, name, value);
  }
  for (const name of HANDLERS) Reflect.set(old, name, Reflect.get(fresh, name));
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function reuse(old, fresh) {
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) update(old, fresh);
  else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  return old;
}

/**
 * Makes an element's content the same as these children, and keeps the nodes that it has.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) spare.set(keyOf(old), [...spare.get(keyOf(old)) || [], old]);
  const nodes = present(children).map((child) => {
    const fresh = typeof child === 'string' ? new Text(child) : child;
    const old = (spare.get(keyOf(fresh)) || []).shift();
    return old ? reuse(old, fresh) : fresh;
  });
  for (const old of [...spare.values()].flat()) old.remove();
  const focused = document.activeElement;
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] || null);
  });
  // An element that is moved loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Event} event
 * @returns {string} What is in the control that the event came from.
 */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/**
 * Shows a dialog of index.html, which has one field.
 * @param {string} id
 * @param {Child[]} explanation
 * @returns {Promise<string | null>} The field's text, or null if the user declines.
 */
export function ask(id, ...explanation) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(id));
  const [field] = dialog.getElementsByTagName('input');
  render(byId(`${id}-text`), ...explanation);
  field.value = '';
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener(
    'close', () => resolve(dialog.returnValue ? field.value.trim() : null), { once: true }));
}
