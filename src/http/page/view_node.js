// The node at a glance: what is unwell, then every card and who uses it, then recent events.
import { checkButton, outcome } from './actions.js';
import { addressOf, hereWith } from './address.js';
import { make, valueOf } from './dom.js';
import { eventList, followEvents } from './events.js';
import { redraw } from './feeds.js';
import { bytes, hasWords, percent, whole } from './format.js';
import { firstOf, link, note, panel, pill, subject } from './parts.js';
import { problemEntries, reasonEntry } from './reasons.js';
import { TENANTS_UNKNOWN, tenantName, tenantsOf } from './tenants.js';

const WORST_FIRST = ['faulty', 'degraded', 'unknown', 'healthy'];
const UNFOLDED_CARDS = 4;
const MOST_WITHOUT_SEARCH = 10;
const COLUMNS = ['Card', 'Verdict', 'Busy', 'Memory', 'Heat', 'Power', 'Used by', 'Test'];

/** @param {Card} card */
const rank = (card) => WORST_FIRST.indexOf(card.status) + (card.counts || card.reasons.length ? 0 : WORST_FIRST.length);

/** @param {Card[]} cards */
function headline(cards) {
  const judged = cards.filter((card) => card.counts);
  const counts = WORST_FIRST.map((status) => ({ status, count: judged.filter((card) => card.status === status).length }));
  const shares = counts.filter(({ count }) => count)
    .flatMap(({ status, count }, at) => [at ? ', ' : ': ', make('span', { class: 'share' }, `${count} ${status}`)]);
  if (judged.length === 1) return [`The card is ${judged[0].status}`];
  return judged.length ? [`${judged.length} cards`, ...shares] : ['No card has a verdict'];
}

/**
 * @param {Machine} machine
 * @param {Card[]} cards
 */
function attention({ health, problems }, cards) {
  const entry = (/** @type {string} */ key, /** @type {Child[]} */ name, /** @type {HTMLElement[]} */ notices) => (
    make('div', { class: 'unwell', 'data-key': key }, make('div', { class: 'name' }, ...name), make('div', {}, ...notices)));
  const folded = (/** @type {Reason[]} */ reasons) => reasons.map((reason) => reasonEntry(reason, false));
  const own = folded(health.reasons.filter(({ code }) => code !== 'paused'));
  const unwell = firstOf('unwell', cards.filter((card) => card.reasons.length), UNFOLDED_CARDS, (card) => (
    entry(card.id, [link(addressOf('card', card.id), card.id), ' ', pill(card.status)], folded(card.reasons))));
  return make('section', { id: 'attention', class: 'panel', 'data-tone': health.status }, subject(...headline(cards)),
    own.length && entry('machine', ['The machine'], own),
    ...unwell,
    problems.length && entry('problems', ['Problems'], problemEntries(problems)),
    cards.some((card) => card.counts && card.status === 'unknown' && !card.reasons.length)
      && note('A card is unknown while it has no readings and no recent verified run.'));
}

/**
 * @param {string} name
 * @param {string} text
 * @param {number | null} value
 * @param {number | null} most
 */
function gauge(name, text, value, most) {
  const bar = value !== null && most && make('i', { style: `width: ${Math.min(100 * value / most, 100).toFixed(0)}%` });
  return make('td', { class: 'gauge', 'data-name': name }, text, make('div', { class: 'track' }, bar));
}

/** @param {Partial<Sensors>} sensors */
function gauges(sensors) {
  const { utilization_ratio: busy = null, memory_used_bytes: used = null, memory_total_bytes: total = null,
    power_watts: power = null, power_limit_watts: powerLimit = null } = sensors;
  const [heat, heatLimit] = [sensors.temperature_celsius, sensors.temperature_limit_celsius]
    .map((each) => (each && each.gpu !== undefined ? each.gpu : null));
  return [gauge('Busy', percent(busy), busy, 1), gauge('Memory', bytes(used), used, total),
    gauge('Heat', whole(heat, ' °C'), heat, heatLimit), gauge('Power', whole(power, ' W'), power, powerLimit)];
}

/** @param {Card} card */
function users(card) {
  const tenants = tenantsOf(card);
  return tenants ? [...new Set(tenants.map(tenantName))].join(', ') || 'no one' : '–';
}

/** @param {Card} card */
function row(card) {
  const remark = card.device ? !card.counts && 'does not count' : 'no longer here';
  return make('tbody', { class: 'card', 'data-key': card.id },
    make('tr', {},
      make('th', { scope: 'row' }, link(addressOf('card', card.id), card.id),
        make('small', {}, [card.name, remark].filter(Boolean).join(' · '))),
      make('td', { class: 'verdict' }, pill(card.status)),
      ...gauges(card.sensors || {}),
      make('td', { class: 'users', 'data-name': 'Used by' }, users(card)),
      make('td', { class: 'test' }, checkButton(card))),
    make('tr', {}, make('td', { colspan: COLUMNS.length }, outcome(card))));
}

/** @param {string} search */
function searchField(search) {
  const oninput = (/** @type {Event} */ event) => {
    history.replaceState(null, '', hereWith({ search: valueOf(event) }));
    redraw();
  };
  return make('input', {
    id: 'search', type: 'search', value: search, oninput,
    placeholder: 'Id, name, serial, verdict or user', 'aria-label': 'Search cards',
  });
}

/**
 * @param {Card[]} cards
 * @param {string} search
 */
function table(cards, search) {
  const found = cards.filter((card) => hasWords([card.id, card.name, card.serial, card.uuid, card.status, users(card)], search));
  return make('section', { id: 'cards', class: 'panel', 'aria-label': 'Cards' },
    (search || cards.length > MOST_WITHOUT_SEARCH)
      && make('p', { class: 'actions' }, searchField(search),
        make('span', { role: 'status' }, `${found.length} of ${cards.length}`)),
    make('table', {}, make('thead', {}, make('tr', {}, ...COLUMNS.map((name) => make('th', { scope: 'col' }, name)))),
      ...found.map(row)),
    !cards.some(tenantsOf) && note(TENANTS_UNKNOWN));
}

/** @type {View} */
export function nodeView(machine, { query }) {
  const cards = [...machine.cards].sort((a, b) => rank(a) - rank(b));
  return [attention(machine, cards),
    make('div', { id: 'node', class: 'columns' },
      cards.length ? table(cards, query.search || '')
        : panel('cards', 'No devices', note('No driver lists a device on this machine.')),
      panel('events', 'Recent events', ...eventList(followEvents({ limit: 30 }), true)))];
}
