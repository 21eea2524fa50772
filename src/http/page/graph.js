// Draws a plot's lines and marks with dygraphs, in the theme's colours.
import { make } from './dom.js';

const COLOURS = 8;
const SHORTEST_WINDOW_MS = 15000; // or the axis would count in milliseconds

/** @type {Promise<unknown> | null} */
let library = null;

/** The library is most of the page's weight, and the first view does without it. */
export function loadLibrary() {
  library = library || new Promise((resolve, reject) => {
    document.head.append(make('script', { src: 'assets/dygraph.js', onload: resolve, onerror: reject }));
  }).then(() => {
    // The readouts take the legend's place. It writes markup with styles, which the page's policy forbids.
    Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);
  }, (error) => {
    library = null;
    throw error;
  });
  return library;
}

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @param {number} at */
export const lineColour = (at) => `--line-${at % COLOURS}`;

/** @param {Plot} plot */
function valueAxis({ points, top: least, tick }) {
  const highest = Math.max(0, ...points.flatMap(({ values, range = [] }) => [...values, ...range].map(Number))) || 1;
  const step = 10 ** Math.floor(Math.log10(highest)) / 2;
  const top = least && least >= highest ? least : step * Math.ceil(highest * 1.02 / step);
  const ticks = [0, top / 2, top].map((v) => ({ v, label: tick(v) }));
  const axisLabelWidth = 6 * Math.max(5, ...ticks.map(({ label }) => label.length));
  return { valueRange: [0, top], ticker: () => ticks, axisLabelWidth };
}

/**
 * @param {Mark[]} marks
 * @returns {(context: CanvasRenderingContext2D, area: {y: number, h: number}, graph: Dygraph) => void}
 */
const markPainter = (marks) => (context, area, graph) => {
  context.save();
  for (const { time, isIll } of marks) {
    const x = Math.round(graph.toDomXCoord(time));
    context.fillStyle = colour(isIll ? '--bad' : '--quiet');
    context.fillRect(x - 1, area.y, 1, area.h);
    context.fillRect(x - 3, area.y, 5, 5);
  }
  context.restore();
};

/** @param {Point[]} points */
function windowAround(points) {
  const [first, last] = [points[0].time, points[points.length - 1].time];
  const margin = Math.max(0, SHORTEST_WINDOW_MS - (last - first)) / 2;
  return [first - margin, last + margin];
}

/** @param {Plot} plot It has points. */
function optionsOf(plot) {
  const names = plot.points[0].values.map((_, at) => `line ${at}`);
  const cell = (/** @type {number | null} */ value, /** @type {Row | undefined} */ range) => (
    range ? [range[0], value, range[1]] : [value, value, value]);
  return {
    file: plot.points.map(({ time, values, range }) => [new Date(time), ...values.map((value) => cell(value, range))]),
    labels: ['time', ...names],
    dateWindow: plot.span || windowAround(plot.points),
    colors: names.map((_, at) => colour(plot.hasBaseline && at ? '--ink' : lineColour(at))),
    gridLineColor: colour('--rule'),
    axisLineColor: colour('--rule'),
    axes: { x: { drawGrid: false, pixelsPerLabel: 60, axisLabelWidth: 55 }, y: valueAxis(plot) },
    axisLabelFontSize: 10,
    interactionModel: {},
    customBars: true,
    fillAlpha: 0.2,
    strokeWidth: 1.5,
    gridLineWidth: 1,
    connectSeparatedPoints: !plot.span,
    drawPoints: !plot.span,
    pointSize: plot.span ? 1.5 : 2.5,
    xRangePad: plot.span ? 0 : 20,
    yRangePad: 6,
    series: { 'line 1': plot.hasBaseline ? { strokePattern: [5, 4], strokeWidth: 1, drawPoints: false } : {} },
    underlayCallback: markPainter(plot.marks),
  };
}

/**
 * The caller destroys the graph.
 * @param {HTMLElement} frame
 * @param {Plot} plot It has points.
 * @param {Dygraph | null} old
 */
export function drawGraph(frame, plot, old) {
  const options = optionsOf(plot);
  if (!old) return new Dygraph(frame, options.file, options);
  old.resize();
  old.updateOptions(options);
  return old;
}
