// Numbers and times as people read them. The unknown is a dash, never 0.

/**
 * @param {number | null} value
 * @param {string} unit
 */
export function quantity(value, unit, digits = 4) {
  if (value === null) return '–';
  const prefixes = ['n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P'];
  const step = value > 0 ? Math.floor(Math.log10(value) / 3) : 0;
  const used = Math.min(Math.max(step, -3), unit === 's' ? 0 : 5);
  return `${Number((value / 1000 ** used).toPrecision(digits))} ${prefixes[used + 3]}${unit}`;
}

/**
 * From the least to the greatest, such as "6.8 to 11.5 TFLOP/s".
 * @param {(number | null)[]} values
 * @param {string} unit
 */
export function spread(values, unit) {
  const known = values.flatMap((value) => (value === null ? [] : [value]));
  if (!known.length) return 'no figure';
  const [least, greatest] = [Math.min(...known), Math.max(...known)].map((value) => quantity(value, unit));
  const [number, prefixed] = least.split(' ');
  return least === greatest ? least : `${greatest.endsWith(` ${prefixed}`) ? number : least} to ${greatest}`;
}

/** @param {number | null} value */
export function bytes(value) {
  if (value === null) return '–';
  return value >= 2 ** 30 ? `${Number((value / 2 ** 30).toFixed(1))} GiB`
    : `${Math.round(value / 2 ** 20)} MiB`;
}

/**
 * @param {number | null} value
 * @param {string} unit
 */
export const whole = (value, unit) => (value === null ? '–' : `${Math.round(value)}${unit}`);

/** @param {number | null} ratio */
export const percent = (ratio) => whole(ratio === null ? null : 100 * ratio, '%');

/** @param {Date} date */
export const day = (date) => [date.getFullYear(), date.getMonth() + 1, date.getDate()]
  .map((part) => String(part).padStart(2, '0')).join('-');

/** @param {string | number} time */
export function when(time) {
  const date = new Date(time);
  const clock = date.toTimeString().slice(0, 8);
  return day(date) === day(new Date()) ? clock : `${day(date)} ${clock.slice(0, 5)}`;
}

/** @param {string} message One of the daemon's, which gives times in UTC. */
export const withLocalTimes = (message) => message.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, when);

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** @param {string} name One of the API's, such as `wrong_result`. */
export const words = (name) => name.replace(/_/g, ' ');

/**
 * Any value of the API as text.
 * @param {unknown} value
 * @returns {string}
 */
export function plain(value) {
  if (value === null) return 'unknown';
  if (Array.isArray(value)) return value.map(plain).join(value.some((each) => typeof each === 'object') ? '; ' : ', ') || 'none';
  if (typeof value !== 'object') return String(value);
  return Object.entries(value).map(([name, each]) => `${words(name)} ${plain(each)}`).join(', ');
}

/**
 * The members that are known, as names and texts.
 * @param {object} object
 */
export const pairsOf = (object) => Object.entries(object).filter(([, value]) => value !== null)
  .map(([name, value]) => [words(name), plain(value)]);

/** @param {Record<string, Scalar>} params As they are typed after `clvitals bench`. */
export const assignments = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(' ');

/**
 * Whether each word of a search is somewhere in these texts.
 * @param {(string | null)[]} texts
 * @param {string} search
 */
export function hasWords(texts, search) {
  const all = words(texts.join(' ')).toLowerCase();
  return words(search).toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
