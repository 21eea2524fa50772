// What the browser keeps for the page. Where it refuses to, a value lasts until the page is left.

/**
 * @param {'localStorage' | 'sessionStorage'} place
 * @param {string} key
 */
export function stored(place, key) {
  let value = '';
  try {
    value = window[place].getItem(key) || '';
  } catch (refusal) { /* nothing was kept */ }
  return {
    get: () => value,
    set(/** @type {string} */ next) {
      value = next;
      try {
        window[place].setItem(key, value);
      } catch (refusal) { /* it stays in memory */ }
    },
  };
}
