// The event log.
import { addressOf } from './address.js';
import { make } from './dom.js';
import { follow } from './feeds.js';
import { when, withLocalTimes, words } from './format.js';
import { firstOf, link, note, trouble } from './parts.js';

const AROUND_S = 300;
const UNFOLDED = 6;
const ILL_KINDS = ['raised', 'action_changed', 'xid', 'sxid', 'hang', 'reset_failed'];

/**
 * @param {Query} query
 * @returns {Feed<{events: LogEvent[], next: string | null}>}
 */
export const followEvents = (query) => follow('events', query, { everyMs: 3000 });

/** @param {LogEvent} event */
export const isIll = (event) => ILL_KINDS.includes(event.kind);

/**
 * @param {LogEvent} event
 * @param {boolean} withCard
 */
function entry(event, withCard) {
  const seconds = Math.floor(Date.parse(event.time) / 1000);
  const around = { from: seconds - AROUND_S, to: seconds + AROUND_S, event: event.id };
  const remarks = [event.count > 1 && `${event.count} times until ${when(event.last_time)}`,
    event.by && `by ${event.by}`, event.note && `“${event.note}”`].filter(Boolean);
  return make('div', { class: 'event', 'data-key': event.id, 'data-tone': isIll(event) ? 'faulty' : '' },
    make('small', {}, event.device ? link(addressOf('card', event.device, around), when(event.time)) : when(event.time),
      ' ', make('b', {}, words(event.kind)), withCard && ` ${event.device || 'machine'}`),
    make('div', {}, withLocalTimes(event.message || ''),
      remarks.length && make('span', { class: 'quiet' }, ` (${remarks.join(', ')})`)));
}

/**
 * @param {ReturnType<typeof followEvents>} feed
 * @param {boolean} withCard
 */
export function eventList(feed, withCard) {
  if (!feed.value) return [trouble(feed)];
  const { events, next } = feed.value;
  return [trouble(feed), !events.length && note('There are none.'),
    ...firstOf('events', events, UNFOLDED, (event) => entry(event, withCard)),
    next && note(`These are the latest ${events.length}.`)];
}
