// Keeps current the replies that the page is drawn from. A view asks for them as it is drawn; each
// is then read again and again until a drawing does without it, and a change has the page redrawn.
import { withQuery } from './address.js';
import { messageOf, send } from './api.js';

const RETRY_MS = 2000;

/**
 * @typedef {Feed<any> & {text: string, askedAt: number, busy: boolean, wanted: boolean, pace: Pace<any>}} Entry
 * @type {Map<string, Entry>}
 */
const feeds = new Map();
let draw = () => {};

export function redraw() {
  for (const feed of feeds.values()) feed.wanted = false;
  draw();
  for (const [path, feed] of feeds) if (!feed.wanted) feeds.delete(path);
}

/**
 * A failure keeps the last value, so that what is being read stays in place.
 * @param {string} path
 * @param {Entry} feed
 */
async function load(path, feed) {
  const before = { ...feed };
  Object.assign(feed, { busy: true, askedAt: performance.now() });
  try {
    const { text, body } = await send(path);
    Object.assign(feed, { text, value: body, error: '', heardAt: Date.now() });
  } catch (error) {
    feed.error = messageOf(error);
  }
  feed.busy = false;
  if (feed.wanted && (feed.text !== before.text || feed.error !== before.error)) redraw();
}

/** @param {Entry} feed */
function isDue({ busy, askedAt, error, value, pace }) {
  if (busy || (document.hidden && !pace.whileHidden)) return false;
  if (error || !value) return performance.now() - askedAt >= RETRY_MS;
  return performance.now() - askedAt >= pace.everyMs && !(pace.until && pace.until(value));
}

export function loadWhatIsDue() {
  for (const [path, feed] of feeds) if (isDue(feed)) load(path, feed);
}

/**
 * @template Value
 * @param {string} route
 * @param {Query} query
 * @param {Pace<Value>} pace
 * @returns {Feed<Value>}
 */
export function follow(route, query, pace) {
  const path = withQuery(route, query);
  const known = feeds.get(path);
  const feed = known || { value: null, error: '', heardAt: 0, text: '', askedAt: 0, busy: false, wanted: true, pace };
  feed.wanted = true;
  feeds.set(path, feed);
  if (!known) load(path, feed);
  return feed;
}

/** For after a write. */
export function reloadAll() {
  for (const feed of feeds.values()) feed.askedAt = -Infinity;
  redraw();
  loadWhatIsDue();
}

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  redraw();
}
