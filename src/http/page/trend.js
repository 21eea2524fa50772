// One of a job's runs over time, on each of its cards.
import { addressOf, go, hereWith } from './address.js';
import { chart } from './charts.js';
import { make } from './dom.js';
import { follow } from './feeds.js';
import { counted, quantity, spread, when, words } from './format.js';
import { lineColour } from './graph.js';
import { isFromCard } from './machine.js';
import { firstOf, link, note, select, trouble } from './parts.js';
import { hasFailed, worstFirst } from './results.js';

const MOST_RUNS = 100;
const MOST_CARDS = 8;

/**
 * The latest runs like this one; or, if the job is older than all of those, the ones that led up to it.
 * @param {Job} job
 * @param {Result} own
 */
function followRuns(job, own) {
  const query = { device: own.device, workload: own.workload, label: own.label, limit: MOST_RUNS };
  /** @type {Feed<{results: PastResult[], next: string | null}>} */
  let feed = follow('results', query, { everyMs: 20000 });
  if (feed.value && feed.value.next && feed.value.results.every((run) => run.job > job.id)) {
    feed = follow('results', { ...query, before: job.id }, { everyMs: 60000 });
  }
  const others = (feed.value ? feed.value.results : []).filter((run) => run.job !== job.id && isFromCard(run.result, own));
  const runs = [...others, { job: job.id, created_at: job.created_at, result: own }];
  return { feed, runs: runs.filter(({ result }) => result.status === 'ok' || hasFailed(result)) };
}

/**
 * A point for each job, with a value for each card. One card has its baseline beside it.
 * @param {PastResult[][]} byCard
 * @returns {Point[]}
 */
function pointsOf(byCard) {
  const times = [...new Set(byCard.flat().map((run) => run.created_at))].sort();
  return times.map((time) => {
    const results = byCard.map((runs) => runs.find((run) => run.created_at === time)).map((run) => run && run.result);
    const baselines = results.length === 1 ? results.map((result) => (result ? result.baseline : null)) : [];
    return { time: Date.parse(time), values: [...results.map((result) => (result ? result.value : null)), ...baselines] };
  });
}

/**
 * @param {Job} job
 * @param {Result[]} owns The job's own result on each card.
 * @param {PastResult[][]} byCard
 */
function trendChart(job, owns, byCard) {
  const [{ unit }] = owns;
  const caption = (/** @type {Point} */ { values }) => spread(values.slice(0, owns.length), unit)
    + (values[owns.length] ? `, baseline ${quantity(values[owns.length], unit)}` : '');
  const points = pointsOf(byCard);
  const own = points.find(({ time }) => time === Date.parse(job.created_at));
  const failures = byCard.flat().filter(({ result }) => hasFailed(result))
    .map((run) => ({ time: Date.parse(run.created_at), text: words(run.result.status), isIll: true }));
  return chart({
    title: counted(points.length, 'run'),
    points,
    marks: [{ time: Date.parse(job.created_at), text: 'this job', isIll: false }, ...failures],
    caption,
    resting: own ? `This job: ${caption(own)}` : '',
    tick: (value) => quantity(value, '', 3),
    legend: (point = own) => (point && owns.length > 1 ? owns.map(({ device }, at) => make('span', {},
      make('i', { class: 'key', style: `background: var(${lineColour(at)})` }), ` ${device} `,
      make('b', {}, quantity(point.values[at], unit)))) : []),
    hasBaseline: owns.length === 1,
  });
}

/** @param {PastResult} run */
const failure = ({ job, created_at: time, result }) => make('p', { class: 'finding', 'data-tone': 'faulty' },
  link(addressOf('jobs', job), when(time)), ` on ${result.device}: `, make('b', {}, words(result.status)));

/**
 * @param {Job} job
 * @param {string | undefined} wanted A label.
 */
export function trendPanel(job, wanted) {
  const results = job.results.filter((result) => result.status === 'ok' || hasFailed(result));
  if (!results.length || !job.finished_at) return null;
  const labels = [...new Set(results.map(({ label }) => label))];
  const label = labels.find((each) => each === wanted) || worstFirst(results)[0].label;
  const all = worstFirst(results.filter((result) => result.label === label));
  const owns = all.slice(0, MOST_CARDS);
  const followed = owns.map((own) => followRuns(job, own));
  const byCard = followed.map(({ runs }) => runs);
  const isLoaded = followed.every(({ feed }) => feed.value);
  const runs = byCard.flat().sort((a, b) => b.job.localeCompare(a.job));
  const isFirst = runs.every((run) => run.job === job.id);
  return make('section', { id: 'trend', class: 'panel' },
    make('label', { class: 'head' }, make('h3', {}, 'Trend of'),
      select('trend-label', labels.map((each) => [each]), label, (trend) => go(hereWith({ trend })))),
    followed.map(({ feed }) => trouble(feed)).find(Boolean),
    isLoaded && isFirst && note(followed.some(({ feed }) => feed.value && feed.value.next)
      ? `None of the ${MOST_RUNS} runs around it gave a figure.` : 'This is its first run. A trend shows from the second.'),
    isLoaded && !isFirst && make('div', { 'data-key': label }, trendChart(job, owns, byCard),
      note('The grey upright line is this job, and a red one is a failure.',
        owns.length === 1 && ' The dashed line is the baseline.',
        all.length > owns.length && ` These are ${owns.length} of ${all.length} cards, the failed and slow ones first.`),
      ...firstOf('failures', runs.filter(({ result }) => hasFailed(result)), 3, failure)));
}
