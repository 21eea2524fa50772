// A job's results as bars. Those of one run on several cards share a scale.
import { addressOf } from './address.js';
import { chart } from './charts.js';
import { make } from './dom.js';
import { pairsOf, percent, quantity, spread, whole, words } from './format.js';
import { facts, firstOf, fold, link, note } from './parts.js';

const UNFOLDED_CARDS = 8;

/** @param {Result} result */
export const hasFailed = ({ status }) => !['ok', 'unsupported', 'interrupted', 'device_busy'].includes(status);

/** @param {Result} result */
const toneOf = (result) => (hasFailed(result) ? 'faulty' : Boolean(result.slow) && 'degraded');

/**
 * More is better, also for a figure that is a time.
 * @param {Result} result
 * @returns {number[]} The figure, the baseline and the ceiling; 0 for one that it lacks.
 */
const speedsOf = (result) => [result.value, result.baseline, result.ceiling]
  .map((value) => (value && result.unit === 's' ? 1 / value : Number(value)));

/**
 * What has failed, then what the daemon calls slow, and the rest in their order.
 * @param {Result[]} results
 */
export function worstFirst(results) {
  const rank = (/** @type {Result} */ result) => 2 * Number(hasFailed(result)) + Number(Boolean(result.slow));
  return [...results].sort((a, b) => rank(b) - rank(a));
}

/**
 * @param {Result} result
 * @param {number} scale
 */
function bar(result, scale) {
  const [figure, baseline, ceiling] = speedsOf(result);
  const parts = Object.entries({ ceiling, figure, baseline }).filter(([, value]) => value)
    .map(([name, value]) => make('i', { class: name, style: `width: ${(100 * value / scale).toFixed(1)}%` }));
  const shares = [baseline && `${percent(figure / baseline)} of baseline`, ceiling && `${percent(figure / ceiling)} of ceiling`];
  return [make('span', { class: 'bar', 'aria-hidden': true }, ...parts),
    make('b', {}, result.slow && make('span', { class: 'flag' }, 'slow'), ' ', quantity(result.value, result.unit)),
    make('small', { class: 'quiet' }, ...shares.map((share) => share && make('span', {}, share)))];
}

/** @param {Result} result */
function seriesChart({ details: { series, series_step_seconds: step }, unit, finished_at: end }) {
  if (!Array.isArray(series) || !end) return null;
  const startMs = Date.parse(end) - 1000 * Number(step) * (series.length - 1);
  return chart({
    title: 'During the run',
    points: series.map((value, at) => ({ time: startMs + 1000 * Number(step) * at, values: [value] })),
    marks: [],
    caption: ({ values }) => quantity(values[0], unit),
    resting: spread(series, unit),
    tick: (value) => quantity(value, '', 3),
  });
}

/** @param {Conditions} conditions */
function conditionPairs(conditions) {
  const span = (/** @type {Span | null} */ range, /** @type {string} */ unit, scale = 1) => range
    && [...new Set([range.min, range.max].map((value) => whole(value / scale, '')))].join(' to ') + unit;
  return pairsOf({
    clock: span(conditions.clock_hertz, ' MHz', 1e6),
    temperature: span(conditions.temperature_celsius, ' °C'),
    power: span(conditions.power_watts, ' W'),
    throttled_by: conditions.throttle_reasons,
  });
}

/** @param {Result} result */
function particulars(result) {
  const { stages = [], ...details } = result.details;
  const found = pairsOf({ ...details, series: null, series_step_seconds: null, max_error: result.max_error });
  const group = (/** @type {string} */ title, /** @type {string[][]} */ pairs) => pairs.length
    && make('div', { class: 'particulars', 'data-key': title }, make('h4', {}, title), facts(pairs));
  return [group('Used', pairsOf(result.params)), group('Found', found),
    group('Stages', stages.map(({ stage, status, value, unit }) => (
      [stage, status === 'ok' ? quantity(value, unit) : words(status)]))),
    group('Sensors', result.conditions ? conditionPairs(result.conditions) : []), seriesChart(result)];
}

/**
 * @param {Result} result
 * @param {Device[]} devices
 */
function cardOf({ device: id, serial }, devices) {
  const device = devices.find((each) => each.id === id);
  return note(link(addressOf('card', id), id), device && ` ${device.name}`, serial && ` · serial ${serial}`);
}

/**
 * @param {Result} result
 * @param {string} title
 * @param {number} scale
 */
function summary(result, title, scale) {
  const why = make('span', { class: 'why' }, words(result.status), result.message && `: ${result.message}`);
  return [make('span', { class: 'title' }, title), ...result.status === 'ok' ? bar(result, scale) : [why]];
}

/**
 * @param {Job} job
 * @param {Device[]} devices
 * @returns {Child[]}
 */
export function resultGroups({ id, results }, devices) {
  const compares = results.some(({ device }) => device !== results[0].device);
  const groups = [...new Set(results.map(({ label }) => label))].map((label) => {
    const group = results.filter((result) => result.label === label);
    const scale = Math.max(...group.flatMap(speedsOf));
    const row = (/** @type {Result} */ result) => fold(`${id} ${label} ${result.device} ${result.finished_at}`,
      { class: 'result', 'data-tone': toneOf(result), open: results.length === 1 },
      summary(result, compares ? result.device : label, scale), () => [cardOf(result, devices), ...particulars(result)]);
    return make('div', { class: 'group', 'data-key': label }, compares && make('h3', {}, label),
      ...firstOf(`${id} ${label}`, worstFirst(group), UNFOLDED_CARDS, row));
  });
  const key = (/** @type {string} */ name) => [make('i', { class: `key ${name}` }), ` ${name} `];
  return [...groups, results.some(({ status }) => status === 'ok')
    && note(...['figure', 'baseline', 'ceiling'].flatMap(key),
      '· Longer is faster. A row unfolds to its sizes and findings.')];
}
