// What the server has, allows and is doing, kept up to date by asking it again and again.

import { forgetToken, get, heldToken } from "./api.js";

const LEVELS = ["none", "search", "read", "write"];
const POLL_MS = 2000;
// Those who may only search have little to learn, and there may be many of them.
const VISITORS_POLL_MS = 10000;
// Where following a change is slow, the rest is this many times as long as that took.
const RESTS_A_POLL = 4;

/** The body of /api/page, with those of /api/info and /api/status where they may be read, or the last `fault`. */
export const server = { access: "none", samples: [], info: null, status: null, fault: null };

const allows = (access, level) => LEVELS.indexOf(access) >= LEVELS.indexOf(level);
/** One of the levels, or "trash", which some who may read are not shown. */
export const mayI = (level) => (level === "trash" ? server.trash : allows(server.access, level));

const listeners = { news: [], change: [], lostToken: [] };
const tell = (event) => Promise.all(listeners[event].map((listener) => listener()));

/** After every look at the server. */
export const onNews = (listener) => listeners.news.push(listener);
/** When the collection is no longer what the page shows. A listener may return a promise of having caught up. */
export const onChange = (listener) => listeners.change.push(listener);
/** When the server has stopped knowing the tab's token. */
export const onLostToken = (listener) => listeners.lostToken.push(listener);

/** For after an edit, or a change of rights. It resolves once the page has caught up. */
export const announceChange = () => catchUp(true);

let looking = Promise.resolve();

async function catchUp(isChanged) {
  // One at a time, so that an old answer never replaces a newer one.
  const changed = await (looking = looking.then(() => look(isChanged)));
  await tell("news");
  if (changed) await tell("change");
}

export const passesOn = (status) => status?.passes.filter((pass) => pass.on).map((pass) => pass.name);

// Progress is left out: it changes nothing that a view shows.
const gist = ({ access, status, info }) =>
  JSON.stringify([access, status ? { ...status, work: Boolean(status.work), passes: passesOn(status), text: null } : info]);

async function look(isChanged) {
  try {
    const [token, before] = [heldToken(), gist(server)];
    const now = await get("page");
    if (token && token === heldToken() && now.credential !== "token") {
      forgetToken();
      tell("lostToken");
    }
    now.status = allows(now.access, "read") ? await get("status") : null;
    const isStale = isChanged || !now.status || gist(now) !== before;
    if (isStale) now.info = allows(now.access, "search") ? await get("info") : null;
    Object.assign(server, now, { fault: null });
    return isChanged || gist(server) !== before;
  } catch (error) {
    server.fault = error;
    return false;
  }
}

/** Never returns. A tab that is out of sight asks nothing. */
export async function watchServer() {
  for (;;) {
    const began = performance.now();
    await catchUp(false).catch(reportError);
    const took = performance.now() - began;
    await rest(Math.max(server.access === "search" ? VISITORS_POLL_MS : POLL_MS, RESTS_A_POLL * took));
  }
}

function rest(milliseconds) {
  return new Promise((resolve) => {
    document.onvisibilitychange = () => document.hidden || resolve();
    setTimeout(document.onvisibilitychange, milliseconds);
  });
}
