// How far a job that has not ended has got.
import { make } from './dom.js';
import { duration, quantity } from './format.js';

/** @param {Job} job */
export function progressOf(job) {
  if (job.state === 'queued') return make('span', { class: 'progress' }, 'waiting for its turn');
  // A screen reader is told of the outcome, and not of each step towards it.
  return make('span', { class: 'progress', 'aria-live': 'off' },
    make('progress', { value: job.progress, 'aria-label': `Progress of ${job.workload}` }),
    ` ${Math.floor(100 * job.progress)}%`, job.remaining_seconds && `, about ${duration(job.remaining_seconds)} left`);
}

/** @param {Running} run */
export const figureSoFar = ({ value, unit, stage }) => (value === null ? 'no figure yet'
  : `${quantity(value, String(unit))}${stage ? ` in ${stage}` : ''}`);
