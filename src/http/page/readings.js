// A card's readings over a stretch of time, with its events marked.
import { go } from './address.js';
import { chart } from './charts.js';
import { make } from './dom.js';
import { eventList, followEvents, isIll } from './events.js';
import { follow } from './feeds.js';
import { bytes, duration, when, whole, words } from './format.js';
import { note, panel, trouble } from './parts.js';
import { addressOfStretch, stretchControls, stretchOf } from './stretch.js';

/** Each value is divided by its scale, so that the axis gets round numbers. */
const PLOTS = [
  { title: 'Busy', column: 'utilization_ratio', scale: 0.01, unit: '%', top: 100 },
  { title: 'Memory', column: 'memory_used_bytes', scale: 2 ** 30, unit: '' },
  { title: 'Temperature', column: 'temperature_celsius', scale: 1, unit: ' °C', top: 100 },
  { title: 'Power', column: 'power_watts', scale: 1, unit: ' W' },
  { title: 'Core clock', column: 'clock_hertz', scale: 1e6, unit: ' MHz' },
  { title: 'Memory clock', column: 'memory_clock_hertz', scale: 1e6, unit: ' MHz' },
];

/**
 * Where the readings stopped, the line stops too, and an old value is not shown as the present.
 * @param {Point[]} points
 * @param {number} stepMs What is to be expected between two of them.
 * @param {number} endMs
 */
function withGaps(points, stepMs, endMs) {
  return points.flatMap((point, at) => {
    const next = at + 1 < points.length ? points[at + 1].time : endMs;
    return next - point.time > 2 * stepMs + 3000 ? [point, { time: point.time + stepMs, values: [null] }] : [point];
  });
}

/**
 * @param {typeof PLOTS[0]} plot
 * @param {Readings} readings
 * @param {Stretch} stretch
 */
function pointsOf(plot, { columns, history, step_seconds: step }, stretch) {
  const column = columns.indexOf(plot.column);
  const scaled = (/** @type {Row} */ row) => (row[column] === null ? null : Number(row[column]) / plot.scale);
  const points = history.slice(0, 1).flatMap(({ rows, least, greatest }) => rows.map((row, at) => ({
    time: 1000 * Number(row[0]),
    values: [scaled(row)],
    range: least && greatest ? [scaled(least[at]), scaled(greatest[at])] : undefined,
  })));
  return withGaps(points, 1000 * step, 1000 * stretch.to);
}

/**
 * @param {Card} card
 * @param {Readings | null} readings
 * @param {Stretch} stretch
 * @param {Mark[]} marks
 */
function charts(card, readings, stretch, marks) {
  return PLOTS.map((plot) => {
    const bare = (/** @type {number | null} */ value) => (plot.unit ? whole(value, '') : bytes(Number(value) * plot.scale));
    const caption = (/** @type {Point} */ { values: [value], range }) => (value === null ? 'unknown'
      : bare(value) + plot.unit + (range && bare(range[0]) !== bare(range[1]) ? ` (${range.map(bare).join(' to ')})` : ''));
    const points = readings ? pointsOf(plot, readings, stretch) : [];
    return chart({
      title: plot.title,
      points,
      marks,
      caption,
      resting: stretch.isLive && readings ? caption(points[points.length - 1] || { time: 0, values: [null] }) : '',
      tick: (value) => (plot.unit ? String(Number(value.toPrecision(3))) : bare(value)),
      top: plot.unit ? plot.top : Number(card.sensors && card.sensors.memory_total_bytes) / plot.scale,
      span: [1000 * stretch.from, 1000 * stretch.to],
      zoom: (from, to) => go(addressOfStretch(from / 1000, to / 1000)),
    });
  });
}

/**
 * @param {Card} card
 * @param {Record<string, string>} query
 * @returns {HTMLElement[]} The two panels.
 */
export function readingsAndEvents(card, query) {
  const asked = stretchOf(query, 0);
  const events = followEvents({ device: card.id, ...asked.query, limit: 200 });
  const eventsPanel = panel('events', 'Events in this stretch', ...eventList(events, false));
  if (card.device && !card.sensors) return [panel('readings', 'Readings', note('No sensor reads this device.')), eventsPanel];

  /** @type {Feed<Readings>} */
  const feed = follow('sensors/history', query.event ? { event: query.event } : { device: card.id, ...asked.query }, {
    everyMs: Math.max(2000, asked.to - asked.from), // a thousandth of the stretch
    until: (readings) => !asked.isLive && readings.time_seconds > asked.to,
  });
  const now = feed.value ? feed.value.time_seconds : Math.floor(Date.now() / 1000);
  const stretch = stretchOf(query, now);
  const marks = (events.value ? events.value.events : []).map((event) => (
    { time: Date.parse(event.time), text: `${words(event.kind)} ${event.code || ''}`, isIll: isIll(event) }));
  const isThinned = feed.value && feed.value.history.some(({ least }) => least);
  return [make('section', { id: 'readings', class: 'panel' },
    make('div', { class: 'head' }, make('h3', {}, 'Readings'), stretchControls(stretch, now)), trouble(feed),
    make('div', { class: 'charts' }, ...charts(card, feed.value, stretch, marks)),
    note(`${when(1000 * stretch.from)} to ${when(1000 * stretch.to)}. `,
      feed.value && isThinned && `A point is the mean of ${duration(feed.value.step_seconds)}, and the band its range. `,
      'Upright lines are events. Drag to zoom; point or use the arrow keys to read.')),
  eventsPanel];
}
