// The list of jobs, beside either one job or the form that starts one.
import { addressOf, go, hereWith } from './address.js';
import { make } from './dom.js';
import { follow } from './feeds.js';
import { formPanel } from './form.js';
import { counted, spread, words } from './format.js';
import { jobOrigin, jobPanel, jobTitle } from './job.js';
import { followJob } from './machine.js';
import { link, note, pill, select, trouble } from './parts.js';
import { figureSoFar, progressOf } from './progress.js';
import { hasFailed } from './results.js';

const PAGE_SIZE = 10;
const STATES = ['queued', 'running', 'done', 'failed', 'cancelled'];

/**
 * One figure, the range over the cards, or a count for a suite.
 * @param {Result[]} verified
 */
function figureOf(verified) {
  if (verified.some(({ label }) => label !== verified[0].label)) return counted(verified.length, 'figure');
  return spread(verified.map(({ value }) => value), verified[0].unit);
}

/**
 * @param {Job} listed It has no results.
 * @param {Record<string, string>} filters
 * @returns {Child[]}
 */
function findings(listed, { device, workload }) {
  if (!listed.finished_at) return [listed.running && listed.running.length === 1 && figureSoFar(listed.running[0])];
  const job = followJob(listed.id).value;
  const results = (job ? job.results : []).filter((result) => (!device || result.device === device)
    && (!workload || [result.workload, listed.workload].includes(workload)));
  const verified = results.filter(({ status }) => status === 'ok');
  const slow = verified.filter((result) => result.slow);
  const failures = [...new Set(results.filter((result) => hasFailed(result) || result.status === 'device_busy')
    .map(({ status }) => words(status)))];
  return [verified.length && figureOf(verified),
    slow.length && make('span', { class: 'flag', 'data-tone': 'degraded' }, verified.length > 1 ? `${slow.length} slow` : 'slow'),
    ...failures.map((text) => make('span', { class: 'flag', 'data-tone': 'faulty' }, text))];
}

/**
 * @param {Job} job
 * @param {Address} address
 */
function row(job, { id, query }) {
  return make('li', { 'data-key': job.id, 'aria-current': job.id === id },
    link(addressOf('jobs', job.id, { ...query, trend: '' }), jobTitle(job)), pill(job.state),
    make('small', { class: 'quiet' }, jobOrigin(job)), make('b', { class: 'figure' }, ...findings(job, query)),
    job.state === 'running' && progressOf(job));
}

/**
 * @param {Card[]} cards
 * @param {Workload[]} workloads
 * @param {Record<string, string>} query
 */
function filters(cards, workloads, query) {
  const filter = (/** @type {string} */ key, /** @type {string} */ title, /** @type {string[]} */ values) => (
    make('label', {}, title, select(`filter-${key}`, [['', 'Any'], ...values.map((value) => [value])], query[key] || '',
      (value) => go(hereWith({ [key]: value, before: '' })))));
  return make('div', { class: 'fields filters' }, filter('device', 'Card', cards.map(({ id }) => id)),
    filter('workload', 'Workload', workloads.map(({ name }) => name)), filter('state', 'State', STATES));
}

/**
 * @param {Card[]} cards
 * @param {Workload[]} workloads
 * @param {Address} address
 */
function listPanel(cards, workloads, address) {
  const { device, workload, state, before } = address.query;
  /** @type {Feed<{jobs: Job[], next: string | null}>} */
  const feed = follow('jobs', { device, workload, state, before, limit: PAGE_SIZE, results: 'false' }, { everyMs: 1000 });
  const { jobs, next } = feed.value || { jobs: [], next: null };
  // Both links stay when they lead nowhere, so that neither takes the keyboard's focus with it.
  const turn = (/** @type {string} */ text, /** @type {string} */ to, /** @type {unknown} */ leadsOn) => (
    make('a', { href: hereWith(leadsOn ? { before: to } : {}), 'aria-disabled': !leadsOn }, text));
  return make('section', { id: 'list', class: 'panel' },
    make('div', { class: 'head' }, make('h3', {}, 'Jobs'), address.id
      && make('a', { id: 'new-job', class: 'actions', href: addressOf('jobs', '', address.query) }, 'Start a job')),
    filters(cards, workloads, address.query), trouble(feed),
    feed.value && !jobs.length && note('There are none.'),
    make('ul', { id: 'jobs' }, ...jobs.map((job) => row(job, address))),
    make('p', { class: 'choices' }, turn('Newest', '', before), turn('Older', String(next), next)));
}

/** @type {View} */
export function jobsView({ cards, devices }, address) {
  /** @type {Feed<{workloads: Workload[], suites: Workload[]}>} */
  const catalogue = follow('workloads', {}, { everyMs: 60000 });
  const workloads = catalogue.value ? [...catalogue.value.suites, ...catalogue.value.workloads] : [];
  const form = () => (workloads.length ? formPanel(workloads, devices, address.query.device) : trouble(catalogue));
  return [make('div', { id: 'work', class: 'columns' },
    make('div', { class: 'chosen' }, address.id ? jobPanel(address, devices) : form()), listPanel(cards, workloads, address))];
}
