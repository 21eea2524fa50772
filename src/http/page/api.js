// The daemon's public API. Paths are relative, so that a proxy may serve it under any prefix.
import { ask } from './dom.js';
import { stored } from './storage.js';

const TIME_LIMIT_MS = 20000;
export const NO_ANSWER = 'The daemon is not answering.';

const token = stored('sessionStorage', 'clvitals-token');

/** The daemon's own error. After any other, nobody knows whether the request arrived. */
class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => /** @type {Error} */ (error).message;

/**
 * A network's error, a proxy's page and a reply that is cut short all mean the same to the reader.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<{text: string, body: any}>}
 */
export async function send(path, options = {}) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TIME_LIMIT_MS);
  try {
    const response = await fetch(path, { ...options, signal: limit.signal });
    const text = await response.text();
    const body = JSON.parse(text);
    if (response.ok) return { text, body };
    throw typeof body.error.code === 'string' ? new Refusal(body.error) : new Error();
  } catch (error) {
    throw error instanceof Refusal ? error : new Error(NO_ANSWER);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {'POST' | 'DELETE'} method
 * @param {string} path
 * @param {string} [body]
 * @param {Record<string, string>} headers
 * @returns {Promise<any>}
 */
export async function write(method, path, body, headers = {}) {
  for (;;) {
    const sent = token.get() ? { ...headers, Authorization: `Bearer ${token.get()}` } : headers;
    try {
      return (await send(path, { method, headers: sent, body })).body;
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'unauthorized')) throw error;
    }
    token.set(await ask('token', token.get() ? 'That was not the token.'
      : 'It is in the file that http.token_file names. It is kept until this tab is closed.') || '');
    if (!token.get()) throw new Refusal({ code: 'unauthorized', message: 'Nothing was changed: a write needs the token.' });
  }
}

/**
 * The idempotency key of each request that has not yet been answered with a job.
 * @type {Map<string, string>}
 */
const keys = new Map();

/**
 * @param {{workload: string, device: string, params?: object}} request
 * @returns {Promise<Job>}
 */
export async function startJob(request) {
  const body = JSON.stringify(request);
  const key = keys.get(body) || crypto.getRandomValues(new Uint32Array(4)).join('-');
  keys.set(body, key);
  try {
    const job = await write('POST', 'bench', body, { 'Idempotency-Key': key });
    keys.delete(body);
    return job;
  } catch (error) {
    throw error instanceof Refusal ? error : new Error(`${NO_ANSWER} It is safe to try again: the job will not start twice.`);
  }
}
