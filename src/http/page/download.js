// A job as a file.
import { make } from './dom.js';

/**
 * A spreadsheet takes text that starts like a formula for one, even in quotes; an apostrophe before
 * it keeps it text.
 * @param {Scalar | undefined} value
 */
function cell(value) {
  if (typeof value !== 'string') return value === null || value === undefined ? '' : String(value);
  return `"${(/^\s*[-=+@]/.test(value) ? `'${value}` : value).replace(/"/g, '""')}"`;
}

/**
 * @param {Job} job
 * @param {Map<string, string>} names
 */
export function toCsv(job, names) {
  const head = ['job', 'created_at', 'device', 'name', 'workload', 'label', 'status', 'value', 'unit',
    'baseline', 'ceiling', 'median_seconds', 'max_error', 'params', 'message', 'slow'];
  const rows = job.results.map((result) => [job.id, job.created_at, result.device, names.get(result.device),
    result.workload, result.label, result.status, result.value, result.unit, result.baseline, result.ceiling,
    result.seconds && result.seconds.median, result.max_error, JSON.stringify(result.params), result.message,
    result.slow]);
  return [head, ...rows].map((row) => `${row.map(cell).join(',')}\r\n`).join('');
}

/**
 * @param {string} name
 * @param {string} type
 * @param {string} text
 */
export function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
