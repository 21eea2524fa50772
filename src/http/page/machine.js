// The machine's cards, put together from the routes that each know a part of them.
import { follow } from './feeds.js';

/** @returns {Feed<Health>} */
export const followHealth = () => follow('health', { strict: 'false' }, { everyMs: 1000, whileHidden: true });

/**
 * @param {string} id
 * @returns {Feed<Job>}
 */
export const followJob = (id) => follow(`jobs/${id}`, {}, { everyMs: 500, until: (job) => Boolean(job.finished_at) });

/** @returns {Feed<{sensors: Sensors[]}>} */
export const followSensors = () => follow('sensors', {}, { everyMs: 2000 });

/** @returns {Feed<{devices: Device[], problems: Problem[]}>} */
export const followInventory = () => follow('devices', {}, { everyMs: 2000 });

/**
 * @param {Health} health
 * @param {Device[]} devices
 * @param {Sensors[]} readings
 * @returns {Card[]}
 */
export function cardsOf(health, devices, readings) {
  return health.devices.map((verdict) => {
    const device = devices.find(({ id }) => id === verdict.id);
    const sensorId = (device && device.same_as) || verdict.id;
    return { ...verdict, device, sensors: readings.find((entry) => entry.device === sensorId) };
  });
}

/**
 * A slot keeps its id when its card is replaced, so a past result may be another card's.
 * @param {Result} result
 * @param {{uuid: string | null, serial: string | null}} card
 */
export const isFromCard = (result, card) => (result.uuid && card.uuid ? result.uuid === card.uuid
  : !result.serial || !card.serial || result.serial === card.serial);
