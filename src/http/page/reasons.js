// What is held against a card or the machine, and the problems of its drivers.
import { addressOf } from './address.js';
import { make } from './dom.js';
import { pairsOf, when, words } from './format.js';
import { facts, link, note } from './parts.js';

/** @type {Record<string, string>} */
const ACTIONS = {
  watch: 'Watch it',
  inspect: 'Inspect it',
  reset: 'Reset the card',
  reboot: 'Reboot the machine',
  change_driver: 'Change the driver',
  replace: 'Replace it',
};

/** @param {string} text Commands in it stand between backticks. */
const withCommands = (text) => text.split('`').map((part, at) => (at % 2 ? make('code', {}, part) : part));

/** @param {string} text */
const hint = (text) => make('p', { class: 'hint' }, ...withCommands(text));

/** @param {string} text */
const firstStep = (text) => make('small', { class: 'quiet' }, ...withCommands(text.replace(/\. .*/, '.')));

/**
 * Its cause, its action and the first step, which unfold to all the steps and the evidence.
 * @param {Reason} reason
 * @param {boolean} open
 */
export function reasonEntry(reason, open) {
  // The message has the detail already.
  const evidence = { ...reason.evidence, detail: null, relapses: reason.evidence.relapses || null };
  return make('details', { class: 'notice', 'data-key': reason.code, 'data-tone': reason.status, open },
    make('summary', {}, reason.message, ' ', ACTIONS[reason.action] && make('b', { class: 'action' }, ACTIONS[reason.action]),
      firstStep(reason.hint)),
    hint(reason.hint),
    ...reason.effects.map((effect) => note(`It also explains: ${effect.message}`)),
    facts(pairsOf({ code: reason.code, since: reason.since && when(reason.since), ...evidence })),
    reason.job && note(link(addressOf('jobs', reason.job), 'The job that showed it')));
}

/**
 * One entry for each code, as a broken driver has the same problem with every card.
 * @param {Problem[]} problems
 */
export function problemEntries(problems) {
  return [...new Set(problems.map(({ code }) => code))].map((code) => {
    const [first, ...others] = problems.filter((problem) => problem.code === code);
    return make('details', { class: 'notice', 'data-key': code, 'data-tone': 'degraded' },
      make('summary', {}, make('b', {}, `${words(code)}: `), first.message, others.length && ` (and ${others.length} more)`,
        firstStep(first.hint)),
      hint(first.hint),
      ...others.flatMap((other) => [make('p', {}, other.message), hint(other.hint)]));
  });
}
