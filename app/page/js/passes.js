// The server's passes, such as search by description: how far each has come, and offers to turn them on.

import { request } from "./api.js";
import { el } from "./dom.js";
import { count, number } from "./format.js";
import { askForToken } from "./forms.js";
import { announceChange, mayI, server } from "./server.js";
import { toast } from "./toast.js";

const capitalised = (title) => title[0].toUpperCase() + title.slice(1);

/** A button for each pass that is off, which says what it will cost. */
export const passOffers = () => server.status.passes.filter((pass) => !pass.on).map(offer);

/** A line for each pass that has pictures left. */
export const passProgress = () =>
  server.status.passes.filter((pass) => pass.on && pass.done < pass.total).map(progress);

/** A line for each pass that has stopped. */
export const passFaults = () =>
  server.status.passes
    .filter((pass) => pass.fault)
    .map(({ title, fault }) => el("p", `${capitalised(title)} has stopped, and will be tried again. ${fault}`));

/** What to say where words find nothing, if a pass has yet to reach some pictures. */
export function waitAdvice() {
  const pass = server.status?.passes.find((it) => it.on && it.done + it.postponed < it.total);
  if (!pass) return null;
  const reached = `${capitalised(pass.title)} has reached ${number(pass.done)} of ${count(pass.total, "picture")}`;
  return `${reached}. Wait for the rest: results will appear here by themselves.`;
}

function offer({ title, option, download_bytes, seconds_left }) {
  const turnOn = () => request("PUT", option).then(announceChange, (error) => toast(error.message));
  const download = download_bytes ? `a ${(download_bytes / 1e9).toFixed(1)} GB download` : "no download";
  const action = mayI("write") ? "Turn on" : "Unlock to turn on";
  return el(
    "button.link.offer",
    { onclick: mayI("write") ? turnOn : askForToken },
    `${action} ${title}: ${download}, ${duration(seconds_left)} of work`,
  );
}

function progress({ title, done, postponed, total, seconds_left }) {
  return el(
    "p.muted",
    `${capitalised(title)} has reached ${number(done)} of ${count(total, "picture")}.`,
    seconds_left > 0 && ` The rest take ${duration(seconds_left)}.`,
    postponed > 0 && ` Waiting for files that cannot be read: ${number(postponed)}.`,
  );
}

function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 2) return "about a minute";
  return minutes < 100 ? `about ${minutes} minutes` : `about ${Math.round(minutes / 60)} hours`;
}
