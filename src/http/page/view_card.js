// One card: its reasons, its readings, its compute units, who uses it, and its properties.
import { checkButton, clearButton, outcome } from './actions.js';
import { addressOf } from './address.js';
import { make } from './dom.js';
import { bytes, when } from './format.js';
import { facts, link, note, panel, pill, subject } from './parts.js';
import { propertiesPanel } from './properties.js';
import { readingsAndEvents } from './readings.js';
import { reasonEntry } from './reasons.js';
import { TENANTS_UNKNOWN, tenantLoad, tenantName, tenantsOf } from './tenants.js';
import { unitsPanel } from './units.js';

/** @param {Card} card */
function describe({ device, serial, checked_at: checked }) {
  if (!device) return 'No longer in this machine';
  return [device.type.toUpperCase(), serial && `serial ${serial}`,
    device.global_memory_bytes && bytes(device.global_memory_bytes),
    device.driver_version && `driver ${device.driver_version}`,
    !device.platform_id && 'no OpenCL driver',
    checked ? `checked ${when(checked)}` : device.platform_id && 'never checked',
  ].filter(Boolean).join(' · ');
}

/** @param {Card} card */
function summary(card) {
  return make('section', { id: 'summary', class: 'panel card', 'data-tone': card.status },
    make('div', { class: 'head' }, subject(card.id, ' ', make('span', { class: 'quiet' }, card.name)), pill(card.status),
      make('span', { class: 'actions' }, link(addressOf('jobs', '', { device: card.id }), 'Its jobs'),
        link(`report/${card.id}?format=html`, 'Report'), clearButton(card), checkButton(card))),
    note(describe(card)), outcome(card),
    ...card.reasons.map((reason, at) => reasonEntry(reason, at === 0)));
}

/** @param {Card} card */
function usersPanel(card) {
  const tenants = tenantsOf(card);
  if (!tenants || !tenants.length) return panel('users', 'Used by', note(tenants ? 'No one.' : TENANTS_UNKNOWN));
  return panel('users', 'Used by', facts(tenants.map((tenant) => [tenantName(tenant), tenantLoad(tenant)])));
}

/** @type {View} */
export function cardView({ cards }, { id, query }) {
  const card = cards.find((each) => [each.id, each.serial, each.uuid].some((name) => name && name.toLowerCase() === id));
  if (!card) {
    return [make('section', { class: 'panel' }, subject(`This machine has no card ${id}`),
      note(link(addressOf(''), 'See its cards')))];
  }
  const [readings, events] = readingsAndEvents(card, query);
  return [make('div', { 'data-key': card.id }, summary(card),
    make('div', { id: 'card', class: 'columns' },
      readings, make('div', {}, unitsPanel(card), usersPanel(card), events)),
    card.device && propertiesPanel(card.id))];
}

/**
 * A node with one card has room for that card's readings.
 * @type {View}
 */
export function onlyCardView({ cards }, { query }) {
  const watched = cards.filter(({ id, sensors }) => sensors && sensors.device === id);
  return watched.length === 1 ? readingsAndEvents(watched[0], query).slice(0, 1) : [];
}
