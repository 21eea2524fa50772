// The stretch of time that a card's charts show: the last `span` seconds, or `from` one time `to` another.
import { go, hereWith } from './address.js';
import { make } from './dom.js';
import { day, duration } from './format.js';
import { link } from './parts.js';

const SPANS_S = [300, 3600, 86400, 7 * 86400];
const SHORTEST_S = 60;
const NO_STRETCH = { span: '', from: '', to: '', event: '' };

/**
 * @param {Record<string, string>} query
 * @param {number} now The daemon's time, in seconds.
 * @returns {Stretch}
 */
export function stretchOf(query, now) {
  const [from, to, span] = [query.from, query.to, query.span].map((text) => Math.round(Number(text)));
  if (from > 0 && to > from) return { from, to, isLive: false, query: { since: from, until: to } };
  const seconds = span >= SHORTEST_S ? span : SPANS_S[0];
  return { from: now - seconds, to: now, isLive: true, query: { since: `${seconds}s` } };
}

/**
 * @param {number} from
 * @param {number} to
 */
export function addressOfStretch(from, to) {
  const [first, last] = [Math.min(from, to), Math.max(from, to)].map(Math.round);
  return hereWith({ ...NO_STRETCH, from: first, to: Math.max(last, first + SHORTEST_S) });
}

/** @param {SubmitEvent} event */
function onsubmit(event) {
  event.preventDefault();
  const [from, to] = [...new FormData(/** @type {HTMLFormElement} */ (event.target)).values()]
    .map((text) => Date.parse(String(text)) / 1000);
  go(addressOfStretch(from, to));
}

/**
 * @param {string} name
 * @param {number} seconds
 */
function timeField(name, seconds) {
  const date = new Date(seconds * 1000);
  // A value that moved with the clock would replace what is being typed.
  const isInUse = document.activeElement && document.activeElement.closest('#times form');
  const shown = isInUse && isInUse.querySelector(`[name=${name}]`);
  const value = shown ? String(shown.getAttribute('value')) : `${day(date)}T${date.toTimeString().slice(0, 5)}`;
  return make('label', {}, name, make('input', { type: 'datetime-local', name, value, required: true }));
}

/**
 * @param {Stretch} stretch
 * @param {number} now
 */
export function stretchControls({ from, to, isLive }, now) {
  const length = to - from;
  const latest = (/** @type {number} */ span) => hereWith({ ...NO_STRETCH, span });
  return make('div', { class: 'actions', role: 'group', 'aria-label': 'Stretch of time' },
    make('span', { class: 'choices' }, ...SPANS_S.map((span) => (
      make('a', { href: latest(span), 'aria-current': isLive && span === length }, duration(span))))),
    make('span', { class: 'choices' }, link(addressOfStretch(from - length, from), 'Earlier'),
      link(to + length < now ? addressOfStretch(to, to + length) : latest(length), 'Later')),
    make('details', { id: 'times' }, make('summary', {}, 'Other times'),
      make('form', { class: 'actions', onsubmit }, timeField('From', from), timeField('To', to), make('button', {}, 'Show'))));
}
