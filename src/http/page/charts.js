// A chart over time, which can be read by mouse, finger or keyboard.
import { make, render } from './dom.js';
import { when } from './format.js';
import { drawGraph, loadLibrary } from './graph.js';

const SHORTEST_DRAG_PX = 10;
const MARK_REACH_PX = 6;

/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

// Drawing is most of the page's work, so a chart waits until it can be seen.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) /** @type {Chart} */ (target).setVisible(isIntersecting);
});

class Chart extends HTMLElement {
  /** @param {Plot} plot */
  constructor(plot) {
    super();
    this.plot = plot;
    /** @type {Dygraph | null} */
    this.graph = null;
    this.drawn = '';
    this.isVisible = false;
    /** The time of the point that is being read, or NaN. */
    this.pointedTime = NaN;
    /** Where a drag began, or NaN. */
    this.dragX = NaN;
    this.readout = make('div', { class: 'readout' });
    // Dygraphs fixes the size of an element that has none in its own style.
    this.frame = make('div', { class: 'frame', style: 'width: 100%; height: 100%', 'aria-hidden': true });
    this.legend = make('p', { class: 'legend' });
    this.cursor = make('i', { class: 'cursor' });
    this.area = make('div', {
      class: 'plot',
      tabindex: 0,
      role: 'slider',
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.step(event),
      onblur: () => this.point(NaN),
      onpointerdown: (/** @type {PointerEvent} */ event) => this.press(event),
      onpointermove: (/** @type {PointerEvent} */ event) => this.track(event),
      onpointerup: (/** @type {PointerEvent} */ event) => this.release(event),
      // A finger has to be lifted for the value to be seen, so that stays until the focus goes.
      onpointerleave: (/** @type {PointerEvent} */ event) => event.pointerType === 'mouse' && this.point(NaN),
    }, this.frame, this.cursor);
  }

  connectedCallback() {
    this.append(this.readout, this.area, this.legend);
    this.point(NaN);
    watcher.observe(this);
  }

  disconnectedCallback() {
    watcher.unobserve(this);
    this.erase();
  }

  /** @param {Chart} fresh */
  takeOver(fresh) {
    this.plot = fresh.plot;
    this.point(this.pointedTime);
    this.draw();
  }

  /** @param {boolean} isVisible */
  setVisible(isVisible) {
    this.isVisible = isVisible;
    this.draw();
  }

  erase() {
    if (this.graph) this.graph.destroy();
    Object.assign(this, { graph: null, drawn: '' });
  }

  async draw() {
    if (!this.isVisible || !await loadLibrary().then(() => this.isConnected, () => false)) return;
    const look = JSON.stringify([this.plot, document.documentElement.dataset.theme]);
    if (look === this.drawn) return;
    if (this.plot.points.length) this.graph = drawGraph(this.frame, this.plot, this.graph);
    else this.erase();
    this.drawn = look;
    this.point(this.pointedTime);
  }

  /** @param {number} time */
  point(time) {
    const { graph, plot } = this;
    const at = plot.points.findIndex((point) => point.time === time);
    const x = at >= 0 && graph ? graph.toDomXCoord(time) : NaN;
    const marks = plot.marks.filter((mark) => graph && Math.abs(graph.toDomXCoord(mark.time) - x) < MARK_REACH_PX);
    const value = at < 0 ? plot.resting : plot.caption(plot.points[at]);
    const context = at < 0 ? '' : [`at ${when(time)}`, ...new Set(marks.map(({ text }) => text))].join(' · ');
    this.pointedTime = at < 0 ? NaN : time;
    render(this.readout, make('span', {}, plot.title), ' ', make('b', {}, value), make('small', {}, context));
    if (plot.legend) render(this.legend, ...plot.legend(plot.points[at]));
    const slider = { label: plot.title, valuemax: plot.points.length, valuenow: at + 1, valuetext: `${value} ${context}` };
    for (const [name, text] of Object.entries(slider)) this.area.setAttribute(`aria-${name}`, String(text));
    const start = Number.isNaN(this.dragX) ? x : this.dragX;
    this.cursor.style.cssText = Number.isNaN(x) ? 'display: none'
      : `left: ${Math.min(x, start)}px; width: ${Math.abs(x - start)}px`;
  }

  /** @param {KeyboardEvent} event */
  step(event) {
    const { points } = this.plot;
    if (event.key === 'Escape') this.point(NaN);
    if (!KEY_STEPS[event.key] || event.altKey || !points.length) return;
    event.preventDefault();
    const at = points.findIndex((point) => point.time === this.pointedTime);
    const next = (at < 0 ? points.length : at) + KEY_STEPS[event.key];
    this.point(points[Math.min(Math.max(next, 0), points.length - 1)].time);
  }

  /** @param {PointerEvent} event */
  press(event) {
    this.area.focus({ preventScroll: true });
    if (event.pointerType === 'mouse' && event.button === 0 && this.plot.zoom) {
      this.dragX = event.offsetX;
      this.area.setPointerCapture(event.pointerId);
    }
    this.track(event);
  }

  /** @param {PointerEvent} event */
  track(event) {
    if (!this.graph || !this.plot.points.length) return;
    const time = this.graph.toDataXCoord(event.offsetX);
    this.point(this.plot.points.map((point) => point.time)
      .reduce((best, each) => (Math.abs(each - time) < Math.abs(best - time) ? each : best)));
  }

  /** @param {PointerEvent} event */
  release({ offsetX }) {
    const { graph, dragX, plot } = this;
    this.dragX = NaN;
    if (graph && plot.zoom && Math.abs(offsetX - dragX) >= SHORTEST_DRAG_PX) {
      plot.zoom(graph.toDataXCoord(dragX), graph.toDataXCoord(offsetX));
    }
  }
}
customElements.define('time-chart', Chart);

/**
 * @param {Plot} plot
 * @returns {HTMLElement}
 */
export const chart = (plot) => new Chart(plot);
