// Starts the page, picks the view, and says so when what it shows may be out of date.
import { here } from './address.js';
import { NO_ANSWER } from './api.js';
import { byId, make, render } from './dom.js';
import { drawWith, loadWhatIsDue, redraw } from './feeds.js';
import { when, withLocalTimes } from './format.js';
import { cardsOf, followHealth, followInventory, followSensors } from './machine.js';
import { button, pill, trouble } from './parts.js';
import { stored } from './storage.js';
import { nodeView } from './view_node.js';

const STALE_MS = 3500;
const OTHER_VIEWS = ['card', 'jobs'];

/**
 * The node's view does not wait for the code of the others.
 * @type {(typeof import('./view_card.js') & typeof import('./view_jobs.js')) | null}
 */
let others = null;
let isLoadingOthers = false;
let othersTrouble = '';

const openedAt = Date.now();
const chosenTheme = stored('localStorage', 'clvitals-theme');
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
let shownAsSilent = false;
let shownPlace = '';

function isSilent() {
  const { error, heardAt } = followHealth();
  return Boolean(error) || Date.now() - (heardAt || openedAt) > STALE_MS;
}

function themeButton() {
  const theme = chosenTheme.get() || (prefersDark.matches ? 'dark' : 'light');
  document.documentElement.dataset.theme = theme;
  return button(theme === 'dark' ? 'Light theme' : 'Dark theme', () => {
    chosenTheme.set(theme === 'dark' ? 'light' : 'dark');
    redraw();
  }, { id: 'theme' });
}

/** @param {Feed<Health>} health */
function banners({ value, error, heardAt }) {
  const pause = value && value.reasons.find(({ code }) => code === 'paused');
  return [shownAsSilent && make('p', { id: 'offline', class: 'banner' }, error || NO_ANSWER,
    heardAt && ` This is how things stood at ${when(heardAt)}.`),
  pause && make('p', { id: 'paused', class: 'banner' }, make('b', {}, 'Paused: '),
    `${withLocalTimes(pause.message)}. ${pause.hint}`)];
}

/** @type {View} */
function chosenView(machine, address) {
  if (!OTHER_VIEWS.includes(address.view)) {
    return [...nodeView(machine, address), ...others ? others.onlyCardView(machine, address) : []];
  }
  if (!others) return [make('p', { class: 'error', role: 'alert' }, othersTrouble)];
  return (address.view === 'card' ? others.cardView : others.jobsView)(machine, address);
}

/**
 * @param {Address} address
 * @param {Health | null} health
 */
function view(address, health) {
  const inventory = followInventory();
  const sensors = followSensors();
  const troubles = trouble(inventory) || trouble(sensors);
  if (!health || !inventory.value || !sensors.value) return [troubles];
  const cards = cardsOf(health, inventory.value.devices, sensors.value.sensors);
  return [troubles, ...chosenView({ health, cards, ...inventory.value }, address)];
}

/**
 * On the way from one place to another, the keyboard and the screen go to the new one's heading.
 * @param {Address} address
 */
function enter({ view: name, id }) {
  const place = `/${name}/${id}`;
  if (place === shownPlace || !byId('subject')) return;
  if (shownPlace) {
    byId('subject').focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPlace = place;
}

async function loadOtherViews() {
  if (isLoadingOthers) return;
  isLoadingOthers = true;
  try {
    const [card, jobs] = await Promise.all([import('./view_card.js'), import('./view_jobs.js')]);
    others = { ...card, ...jobs };
  } catch (error) {
    othersTrouble = 'This view could not be loaded. Reload the page.';
  }
  redraw();
}

function draw() {
  const address = here();
  const health = followHealth();
  shownAsSilent = isSilent();
  const status = shownAsSilent || !health.value ? 'unknown' : health.value.status;
  document.title = [status, address.id, `clvitals ${location.host}`].filter(Boolean).join(' · ');
  document.body.classList.toggle('offline', shownAsSilent);
  byId('to-node').setAttribute('aria-current', String(!OTHER_VIEWS.includes(address.view)));
  byId('to-jobs').setAttribute('aria-current', String(address.view === 'jobs'));
  render(byId('status'), (health.value || shownAsSilent) && pill(status));
  render(byId('settings'), themeButton());
  render(byId('banners'), ...banners(health));
  render(byId('view'), ...view(address, health.value));
  enter(address);
  if (OTHER_VIEWS.includes(address.view)) loadOtherViews();
}

new Worker('assets/ticker.js').addEventListener('message', () => {
  loadOtherViews();
  loadWhatIsDue();
  if (isSilent() !== shownAsSilent) redraw();
});
addEventListener('hashchange', redraw);
prefersDark.addEventListener('change', redraw);
byId('host').textContent = location.host;
drawWith(draw);
