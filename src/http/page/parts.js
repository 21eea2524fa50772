// The small parts that all views are made of.
import { make, valueOf } from './dom.js';
import { redraw } from './feeds.js';

/**
 * The second click of a double click is ignored, as it may land on what the first one brought up.
 * @param {string} text
 * @param {() => unknown} action
 * @param {Attributes} attributes With `aria-disabled` it does nothing, but unlike `disabled` keeps the focus.
 */
export function button(text, action, attributes = {}) {
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && !attributes['aria-disabled'] && action();
  return make('button', { type: 'button', onclick, ...attributes }, text);
}

/**
 * @param {string} href
 * @param {Child[]} children
 */
export const link = (href, ...children) => make('a', { href }, ...children);

/** @param {string} status */
export const pill = (status) => make('span', { class: 'pill', 'data-tone': status }, status);

/** @param {Child[]} children */
export const note = (...children) => make('p', { class: 'quiet' }, ...children);

/** @param {Feed<unknown>} feed */
export const trouble = (feed) => feed.error && make('p', { class: 'trouble error', role: 'alert' }, feed.error);

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
export const panel = (id, title, ...children) => make('section', { id, class: 'panel' }, make('h3', {}, title), ...children);

/**
 * A view's heading, which gets the focus when the view is entered.
 * @param {Child[]} children
 */
export const subject = (...children) => make('h2', { id: 'subject', tabindex: '-1' }, ...children);

/**
 * @param {string} id
 * @param {string[][]} options Each is a value, and its text if that differs.
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function select(id, options, value, choose) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value]];
  return make('select', { id, value, onchange: (/** @type {Event} */ event) => choose(valueOf(event)) },
    ...all.map(([each, text]) => make('option', { value: each, 'data-key': each }, text || each)));
}

/**
 * What the reader has folded or unfolded.
 * @type {Map<string, boolean>}
 */
const isOpenByKey = new Map();

/**
 * An entry whose content is built only while it is unfolded, as a job on 80 cards has thousands.
 * @param {string} key It is the only one in the page.
 * @param {Attributes} attributes
 * @param {Child[]} summary
 * @param {() => Child[]} content
 */
export function fold(key, attributes, summary, content) {
  const open = Boolean(isOpenByKey.has(key) ? isOpenByKey.get(key) : attributes.open);
  const ontoggle = (/** @type {Event} */ event) => {
    const entry = /** @type {HTMLDetailsElement} */ (event.target);
    // An entry that is built unfolded has this event too, so each drawing would call for the next.
    if (!entry.isConnected) return;
    isOpenByKey.set(key, entry.open);
    redraw();
  };
  return make('details', { ...attributes, 'data-key': key, open, ontoggle },
    make('summary', {}, ...summary), ...open ? content() : []);
}

/**
 * The first of a list, with the rest folded away.
 * @template Item
 * @param {string} key As for `fold`.
 * @param {Item[]} items
 * @param {number} count
 * @param {(item: Item) => HTMLElement} build
 */
export function firstOf(key, items, count, build) {
  if (items.length <= count + 1) return items.map(build);
  return [...items.slice(0, count).map(build),
    fold(key, { class: 'more' }, [`${items.length - count} more`], () => items.slice(count).map(build))];
}

/** @param {string[][]} pairs */
export const facts = (pairs) => make('dl', { class: 'facts' },
  ...pairs.map(([name, value]) => make('div', { 'data-key': name }, make('dt', {}, name), make('dd', {}, value))));
