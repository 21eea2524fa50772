// Everything that a device's driver reports, with a search.
import { make, valueOf } from './dom.js';
import { follow, redraw } from './feeds.js';
import { hasWords, plain } from './format.js';
import { facts, trouble } from './parts.js';

let search = '';

/** @param {Event} event */
function oninput(event) {
  search = valueOf(event);
  redraw();
}

/** @param {string} id */
export function propertiesPanel(id) {
  /** @type {Feed<{properties?: object, property_errors?: object}>} */
  const feed = follow(`devices/${id}`, {}, { everyMs: 2000 });
  const { properties = {}, property_errors: errors = {}, ...summary } = feed.value || {};
  const pairs = [...Object.entries({ ...summary, ...properties }).map(([name, value]) => [name, plain(value)]),
    ...Object.entries(errors).map(([name, error]) => [name, `failed: ${error}`])];
  const found = pairs.filter((pair) => hasWords(pair, search));
  return make('details', { id: 'properties', class: 'panel' }, make('summary', {}, make('h3', {}, 'Properties')), trouble(feed),
    make('p', { class: 'actions' },
      make('input', { type: 'search', value: search, placeholder: 'Search', 'aria-label': 'Search properties', oninput }),
      make('span', { role: 'status' }, `${found.length} of ${pairs.length}`)),
    facts(found));
}
