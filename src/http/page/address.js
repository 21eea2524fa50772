// Where the reader is. All of it is in the URL's fragment, so that it can be sent on, and survives
// a reload, Back, and a proxy that serves the daemon under a prefix.

/**
 * @param {string} path
 * @param {Query} query Empty values are left out.
 */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/**
 * @param {string} view
 * @param {string} id
 * @param {Query} query
 */
export const addressOf = (view, id = '', query = {}) => withQuery(`#/${[view, id].filter(Boolean).join('/')}`, query);

/** @returns {Address} */
export function here() {
  const [path, query] = location.hash.split('?');
  const [view = '', id = ''] = path.toLowerCase().split(/[#/]/).filter(Boolean);
  return { view, id, query: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * This address with some of its query changed.
 * @param {Query} changes
 */
export function hereWith(changes) {
  const { view, id, query } = here();
  return addressOf(view, id, { ...query, ...changes });
}

/** @param {string} address */
export const go = (address) => location.assign(address);
