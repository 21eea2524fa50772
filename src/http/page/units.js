// A map of a card's compute units, as its last screen found them.
import { addressOf } from './address.js';
import { make } from './dom.js';
import { follow } from './feeds.js';
import { quantity, when } from './format.js';
import { followJob, isFromCard } from './machine.js';
import { firstOf, link, note, panel, trouble } from './parts.js';

/** @typedef {{job: string, time: string, details: ScreenDetails}} Screen */

/** @param {Screen} screen */
const hasDefect = ({ details }) => Boolean(details.defects && details.defects.length);

/**
 * The screens that got as far as the units, newest first.
 * @param {PastResult[]} entries
 * @param {Card} card
 * @returns {Screen[]}
 */
const screensAmong = (entries, card) => entries
  .filter(({ result }) => result.device === card.id && result.details.compute_units && isFromCard(result, card))
  .map(({ job, created_at: time, result }) => ({ job, time, details: /** @type {ScreenDetails} */ (result.details) }));

/**
 * A defect may hide from one screen to the next, so one that is still held against the card comes first.
 * @param {Card} card
 * @param {Screen[]} recent
 */
function chooseScreen(card, recent) {
  const reason = card.reasons.find(({ code }) => code === 'wrong_result');
  if (!reason) return recent[0];
  const job = reason.job && followJob(reason.job).value;
  const behindReason = job ? job.results.map((result) => ({ job: job.id, created_at: job.created_at, result })) : [];
  return [...recent, ...screensAmong(behindReason, card)].find(hasDefect) || recent[0];
}

/**
 * A screen names only the units that it has something against, so only those are numbered.
 * @param {ScreenDetails} details
 */
function map({ compute_units: count, compute_units_tested: tested, defects = [], slow_units: slow = [] }) {
  const tones = new Map([...slow.map((unit) => /** @type {const} */ ([unit.compute_unit, 'degraded'])),
    ...defects.map((defect) => /** @type {const} */ ([defect.compute_unit, 'faulty']))]);
  const others = [...Array(count).keys()].filter((id) => !tones.has(id)).slice(0, Math.max(count - tones.size, 0));
  const cells = [...others, ...tones.keys()].sort((a, b) => a - b).map((id, at) => make('i',
    { 'data-tone': tones.get(id) || (at < tested ? 'healthy' : 'unknown') }, tones.has(id) && String(id)));
  return make('div', { class: 'units', role: 'img', 'aria-label': `${count} units, ${tones.size} of them marked` }, ...cells);
}

/** @param {ScreenDetails} details */
function findings({ unit_ids: ids, defects = [], slow_units: slow = [] }) {
  const name = ids === 'hardware' ? 'Unit' : 'Work-group';
  // Each work-group that ran on a bad unit reports the same defect.
  const distinct = [...new Map(defects.map((defect) => [JSON.stringify(defect), defect])).values()];
  const all = [
    ...distinct.map(({ compute_unit: unit, lane, kind, got, expected }) => (
      { tone: 'faulty', unit, text: `, lane ${lane}: ${kind} gave ${got}, and should give ${expected}.` })),
    ...slow.map(({ compute_unit: unit, ratio }) => (
      { tone: 'degraded', unit, text: ` takes ${ratio.toFixed(2)} times as long as its peers.` })),
  ];
  return firstOf('defects', all, 2, ({ tone, unit, text }) => (
    make('p', { class: 'finding', 'data-tone': tone }, make('b', {}, `${name} ${unit}`), text)));
}

/** @param {Card} card */
export function unitsPanel(card) {
  /** @type {Feed<{results: PastResult[]}>} */
  const feed = follow('results', { device: card.id, workload: 'screen', limit: 20 }, { everyMs: 3000 });
  const recent = screensAmong(feed.value ? feed.value.results : [], card);
  const screen = chooseScreen(card, recent);
  if (!screen) {
    return panel('units', 'Compute units', trouble(feed), feed.value && note('No screen is on record. Check runs one.'));
  }
  const { details } = screen;
  return panel('units', 'Compute units', trouble(feed), map(details), ...findings(details),
    note(link(addressOf('jobs', screen.job), `The screen of ${when(screen.time)}`),
      ` tested ${details.compute_units_tested} of ${details.compute_units} in full, and checked ${
        quantity(details.operations_checked, '', 3)} operations.`,
      recent.length && !hasDefect(recent[0]) && hasDefect(screen)
        && ' A later one found nothing, which does not clear the card.'));
}
