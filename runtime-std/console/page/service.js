// What the page knows of the service, and how it asks.

/** In milliseconds: between refreshes, and without an answer before the service counts as lost. */
const [PERIOD, PATIENCE] = [1000, 6000];

const state = {
  /** It lasts as long as the tab, and no other origin can read it. */
  token: sessionStorage.getItem("token") ?? "",
  user: "",
  /** Reading needs a token that the page does not have. */
  isLocked: false,
  /** When the service last answered, and why it has not since. */
  heard: 0,
  fault: "",
  /** @type {Summary[]} */
  fleet: [],
  /** @type {View | null} */
  view: null,
};

class Refused extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token @param {string} user */
function keepToken(token, user) {
  Object.assign(state, { token, user });
  sessionStorage.setItem("token", token);
}

/** @template T @param {string} path @param {{ body?: Command, token?: string, patience?: number }} how @returns {Promise<T>} */
async function ask(path, { body, token = state.token, patience = PATIENCE } = {}) {
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body) headers.set("content-type", "application/json");
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error(`the service does not answer${body ? "; its journal will say whether this was done" : ""}`);
  });
  if (response.ok) return response.json();
  if (response.status === 401 && token && token === state.token) {
    keepToken("", "");
    say("Your token is no longer good, so you are signed out.", "fault");
  }
  const answer = await response.json().catch(() => ({}));
  throw new Refused(response.status, answer.error ?? `the answer has the status ${response.status}`);
}

/** @param {string} name */
function pathOf(name) {
  return `spacecraft/${encodeURIComponent(name)}`;
}

function isLost() {
  return state.fault !== "" || Date.now() - state.heard > PATIENCE;
}

async function readFleet() {
  const { token } = state;
  try {
    const fleet = await ask("fleet");
    if (state.token && !state.user) state.user = /** @type {{ name: string }} */ (await ask("user")).name;
    Object.assign(state, { fleet, heard: Date.now(), fault: "", isLocked: false });
  } catch (error) {
    if (!(error instanceof Refused) || error.status !== 401) state.fault = messageOf(error);
    else if (token || state.token) await readFleet();
    else Object.assign(state, { fleet: [], view: null, heard: Date.now(), fault: "", isLocked: true });
  }
}

/** @param {View} view */
async function readStatus(view) {
  try {
    Object.assign(view, { status: await ask(pathOf(view.name)), fault: "" });
  } catch (error) {
    view.fault = messageOf(error);
  }
}

/** @param {View} view */
async function readJournal(view) {
  /** @param {string} kind @param {number} limit @returns {Promise<Entry[]>} */
  const last = async (kind, limit) => (limit ? ask(`${pathOf(view.name)}/entries?limit=${limit}${kind && `&kind=${kind}`}`) : []);
  // Any further differences in the journal are those of earlier candidates.
  const differing = view.status?.candidate ? Math.min(view.status.differences, lengthOf(view, "differences", 8)) : 0;
  try {
    const [entries, differences] = await Promise.all([last(view.kind, lengthOf(view, "journal", 12)), last("difference", differing)]);
    Object.assign(view, { entries: entries.reverse(), differences: differences.reverse(), journalFault: "" });
  } catch (error) {
    view.journalFault = messageOf(error);
  }
}

/** @param {View} view @param {string} list @param {number} usual */
function lengthOf(view, list, usual) {
  return view.lengths.get(list) ?? usual;
}

/** Has `work` done one at a time, so that an old answer never replaces a newer one. @param {() => Promise<void>} work */
function inTurn(work) {
  let running = Promise.resolve();
  /** @type {Promise<void> | null} */
  let queued = null;
  const start = () => {
    queued = null;
    return (running = work());
  };
  return () => (queued ??= running.then(start, start));
}
