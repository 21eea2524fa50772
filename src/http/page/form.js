// The form that starts a job, built from /workloads. What is typed goes to the daemon as text, and
// the daemon alone reads it: a browser's number field drops the characters that it does not like.
import { addressOf, go, here } from './address.js';
import { messageOf, startJob } from './api.js';
import { byId, make, valueOf } from './dom.js';
import { redraw } from './feeds.js';
import { note, select, subject } from './parts.js';

const choice = { workload: '', device: '' };
/**
 * What has been typed for each workload.
 * @type {Record<string, Record<string, string>>}
 */
const typed = {};
let refusal = '';
let isSending = false;

/** @param {Param} param */
const isRefused = (param) => refusal.startsWith(`params.${param.name} `);

/** It stands under the field that it is about, or else above Start. */
const refusalNote = () => make('div', { id: 'refusal', class: 'error', role: 'alert' }, refusal);

/** @param {Param} param */
function range({ name, type, min, max }) {
  if (min === undefined || type === 'shape') return '';
  const number = (/** @type {number | undefined} */ value) => String(value).replace('e+', 'e');
  return `${type === 'integer' ? 'A whole number from' : 'From'} ${number(min)} to ${number(max)}${
    name === 'seconds' ? ', or such as 10m or 2h' : ''}.`;
}

/**
 * An empty control means the default, so that a run shares its baseline with those from elsewhere.
 * @param {Param} param
 * @param {Record<string, string>} values
 */
function control(param, values) {
  const id = `param-${param.name}`;
  const usual = param.default === null ? 'automatic' : String(param.default);
  const choices = param.type === 'boolean' ? ['true', 'false'] : param.choices;
  const value = values[param.name] || '';
  const keep = (/** @type {string} */ text) => Object.assign(values, { [param.name]: text }) && redraw();
  const input = choices
    ? select(id, [['', usual], ...choices.filter((each) => each !== usual).map((each) => [each])], value, keep)
    : make('input', {
      id,
      value,
      placeholder: usual,
      autocomplete: 'off',
      'aria-invalid': isRefused(param),
      oninput: (/** @type {Event} */ event) => keep(valueOf(event)),
    });
  return make('label', { 'data-key': id }, param.name, input, isRefused(param) && refusalNote(),
    make('small', {}, `${param.description}. ${range(param)}`));
}

/**
 * @param {string} workload
 * @param {string} device
 */
async function start(workload, device) {
  if (isSending) return;
  isSending = true;
  const params = Object.fromEntries(Object.entries(typed[workload]).filter(([, text]) => text.trim()));
  try {
    const job = await startJob({ workload, device, params });
    refusal = '';
    go(addressOf('jobs', job.id, { ...here().query, before: '', trend: '' }));
    redraw(); // at once, or a second click could still find Start
  } catch (error) {
    refusal = messageOf(error);
    redraw();
    const wrong = byId('form') && byId('form').querySelector('[aria-invalid]');
    if (wrong instanceof HTMLElement) wrong.focus();
  }
  isSending = false;
}

/** @param {Device[]} runnable */
function deviceOptions(runnable) {
  const options = runnable.map((device) => [device.id, `${device.id}: ${device.name}`]);
  if (runnable.filter((device) => device.type === 'gpu').length > 1) options.push(['gpus', 'Every GPU']);
  if (runnable.length > 1) options.push(['all', 'Every device']);
  return options;
}

/**
 * @param {Workload[]} workloads
 * @param {Device[]} devices
 * @param {string | undefined} suggested A device's id.
 */
export function formPanel(workloads, devices, suggested) {
  const runnable = devices.filter((device) => device.platform_id);
  if (!runnable.length) return make('section', { class: 'panel' }, subject('Start a job'), note('OpenCL has no device here.'));
  const workload = workloads.find(({ name }) => name === choice.workload) || workloads[0];
  const usual = runnable.find(({ id }) => id === suggested) || runnable.find((each) => each.default) || runnable[0];
  const device = choice.device || usual.id;
  typed[workload.name] = typed[workload.name] || {};
  const chooser = (/** @type {keyof choice} */ name) => (/** @type {string} */ value) => {
    choice[name] = value;
    refusal = '';
    redraw();
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    start(workload.name, device);
  };
  return make('form', { id: 'form', class: 'panel', onsubmit }, subject('Start a job'),
    make('div', { class: 'fields' },
      make('label', {}, 'Workload', select('workload', workloads.map(({ name }) => [name]), workload.name, chooser('workload'))),
      make('label', {}, 'Card', select('device', deviceOptions(runnable), device, chooser('device')))),
    note(workload.description),
    make('div', { class: 'fields', 'data-key': workload.name },
      ...workload.params.map((param) => control(param, typed[workload.name]))),
    refusal && !workload.params.some(isRefused) && refusalNote(),
    make('p', {}, make('button', { id: 'start', class: 'primary' }, 'Start')));
}
