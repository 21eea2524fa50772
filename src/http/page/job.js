// One job: how far it has got, its results, and their trend.
import { messageOf, write } from './api.js';
import { make } from './dom.js';
import { save, toCsv } from './download.js';
import { reloadAll } from './feeds.js';
import { assignments, counted, when } from './format.js';
import { followJob } from './machine.js';
import { button, facts, note, pill, subject, trouble } from './parts.js';
import { figureSoFar, progressOf } from './progress.js';
import { resultGroups } from './results.js';
import { trendPanel } from './trend.js';

/** @type {Record<string, string>} */
const SELECTORS = { idle: 'idle cards', gpus: 'every GPU', all: 'every device', default: 'the default card' };
/** @type {Record<string, string>} */
const ORIGINS = { command: 'by a command', schedule: 'scheduled', diagnosis: 'after a wrong result' };

/** Why a job could not be cancelled. */
let refusal = { id: '', message: '' };

/** @param {Job} job */
export const jobTitle = (job) => `${job.workload} ${assignments(job.params)}`.trim();

/** @param {Job} job */
export function jobOrigin({ created_at: time, device, origin }) {
  const cards = device.includes(',') ? counted(device.split(',').length, 'card') : SELECTORS[device] || device;
  return [when(time), cards, ORIGINS[origin]].filter(Boolean).join(' · ');
}

/** @param {string} id */
async function cancel(id) {
  refusal = { id, message: await write('DELETE', `jobs/${id}`).then(() => '', messageOf) };
  reloadAll();
}

/**
 * @param {Job} job
 * @param {Device[]} devices
 */
function buttons(job, devices) {
  const names = new Map(devices.map((device) => [device.id, device.name || '']));
  const download = (/** @type {string} */ kind, /** @type {string} */ type, /** @type {() => string} */ text) => (
    button(kind.toUpperCase(), () => save(`clvitals-${job.id}.${kind}`, type, text()),
      { id: kind, 'aria-label': `Download as ${kind.toUpperCase()}` }));
  return make('span', { class: 'actions' },
    !job.finished_at && button('Cancel', () => cancel(job.id), { id: 'cancel' }),
    job.results.length && download('json', 'application/json', () => JSON.stringify(job, null, 2)),
    job.results.length && download('csv', 'text/csv', () => toCsv(job, names)));
}

/**
 * @param {Job} job
 * @param {Device[]} devices
 */
function content(job, devices) {
  return [note(jobOrigin(job)),
    refusal.id === job.id && make('p', { class: 'error', role: 'alert' }, refusal.message),
    job.error && job.state === 'failed' && make('p', { class: 'error' }, job.error.message),
    !job.finished_at && make('div', { id: 'running' }, progressOf(job),
      facts((job.running || []).map((run) => [`${run.label} on ${run.device}`, figureSoFar(run)]))),
    ...resultGroups(job, devices)];
}

/**
 * @param {Address} address
 * @param {Device[]} devices
 */
export function jobPanel({ id, query }, devices) {
  const feed = followJob(id);
  const job = feed.value;
  return make('div', { 'data-key': id },
    make('section', { id: 'job', class: 'panel' },
      make('div', { class: 'head' }, subject(job ? jobTitle(job) : 'Job'),
        make('span', { role: 'status' }, job && pill(job.state)), job && buttons(job, devices)),
      trouble(feed), ...job ? content(job, devices) : []),
    job && trendPanel(job, query.trend));
}
