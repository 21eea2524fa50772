// Checking a card and clearing its reasons, and what came of either. That is shown on the card.
import { addressOf, withQuery } from './address.js';
import { messageOf, startJob, write } from './api.js';
import { ask, make } from './dom.js';
import { redraw, reloadAll } from './feeds.js';
import { counted, when, words } from './format.js';
import { followJob } from './machine.js';
import { button, link } from './parts.js';
import { progressOf } from './progress.js';

/**
 * The last thing that was asked of each card. With none of its members, it is still being sent.
 * @type {Map<string, {refusal?: string, jobId?: string, cleared?: Reason[]}>}
 */
const asked = new Map();

/**
 * @param {Card} card
 * @param {string} failure How to say that it was not done.
 * @param {() => Promise<{jobId?: string, cleared?: Reason[]}>} action
 */
async function perform(card, failure, action) {
  asked.set(card.id, {});
  redraw();
  asked.set(card.id, await action().catch((error) => ({ refusal: `${failure}: ${messageOf(error)}` })));
  reloadAll();
}

/** @param {Card} card */
function isBusy(card) {
  const last = asked.get(card.id);
  if (!last || !last.jobId) return Boolean(last && !last.refusal && !last.cleared);
  const { value, error } = followJob(last.jobId);
  return value ? !value.finished_at : !error;
}

/** @param {Card} card */
export function checkButton(card) {
  const check = () => perform(card, 'The check could not be started',
    async () => ({ jobId: (await startJob({ workload: 'check', device: card.id })).id }));
  return card.device && card.device.platform_id
    && button('Check', check, { class: 'check', 'aria-label': `Check ${card.id}`, 'aria-disabled': isBusy(card) });
}

/** @param {Card} card */
async function clear(card) {
  const note = await ask('clear', `This dismisses what is held against ${card.id}. It tests nothing, so do it only `
    + 'once the card has been seen to.');
  if (note === null) return;
  await perform(card, 'Clearing was not confirmed', async () => {
    await write('DELETE', withQuery(`health/${card.id}`, { note }));
    return { cleared: card.reasons };
  });
}

/** @param {Card} card */
export function clearButton(card) {
  // It stays after it has been used, or the keyboard's focus would be lost with it.
  return (card.reasons.length || asked.has(card.id))
    && button('Clear reasons', () => clear(card), { id: 'clear-reasons', 'aria-disabled': !card.reasons.length });
}

/**
 * A reason that the readings still show comes straight back, so this goes by those held now.
 * @param {Card} card
 * @param {Reason[]} before
 */
function describeClearing(card, before) {
  const list = (/** @type {Reason[]} */ reasons) => reasons.map(({ message }) => message).join('; ') || 'nothing';
  const gone = before.filter(({ code }) => !card.reasons.some((held) => held.code === code));
  return `Dismissed: ${list(gone)}. Still held: ${list(card.reasons)}. The card has not been tested.`;
}

/**
 * @param {Card} card
 * @param {Job} job It has ended.
 * @returns {string[]} A tone, and the words.
 */
function describeCheck(card, job) {
  const verified = job.results.filter(({ status }) => status === 'ok');
  const slow = verified.filter((result) => result.slow).map(({ label }) => label);
  if (job.state === 'cancelled') return ['', 'The check was cancelled.'];
  if (job.error && job.error.code === 'device_busy') return ['degraded', `The check was refused: ${job.error.message}.`];
  if (job.error) return ['faulty', `The check failed (${words(job.error.code)}): ${job.error.message}.`];
  if (slow.length) return ['degraded', `The check’s results were right, but these were slow: ${slow.join(', ')}.`];
  if (card.status !== 'healthy') return [card.status, `The check’s results were right, but the card is ${card.status}.`];
  return ['healthy', `The check passed at ${when(String(job.finished_at))}, with ${counted(verified.length, 'run')} verified.`];
}

/**
 * @param {Card} card
 * @returns {{tone: string, parts: Child[]}}
 */
function describe(card) {
  const { refusal, jobId, cleared } = asked.get(card.id) || {};
  if (refusal) return { tone: 'faulty', parts: [refusal] };
  if (cleared) return { tone: '', parts: [describeClearing(card, cleared)] };
  if (!jobId) return { tone: '', parts: [asked.has(card.id) && 'Sending…'] };
  const { value: job, error } = followJob(jobId);
  if (!job) return { tone: '', parts: [error || 'Sending…'] };
  if (!job.finished_at) return { tone: 'running', parts: ['Checking: ', progressOf(job)] };
  const [tone, text] = describeCheck(card, job);
  return { tone, parts: [text, ' ', link(addressOf('jobs', job.id), 'Its results')] };
}

/** @param {Card} card */
export function outcome(card) {
  const { tone, parts } = describe(card);
  return make('div', { class: 'outcome', role: 'status', 'data-tone': tone }, ...parts);
}
