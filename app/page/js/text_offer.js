// The offer to turn on search by description.

import { request } from "./api.js";
import { el } from "./dom.js";
import { askForToken } from "./forms.js";
import { announceChange, mayI, server } from "./server.js";
import { toast } from "./toast.js";

/** One button, which says what it will cost. */
export function textOffer() {
  const { download_bytes, seconds_left } = server.status.text;
  const turnOn = () => request("PUT", "text").then(announceChange, (error) => toast(error.message));
  const download = download_bytes ? `a ${(download_bytes / 1e9).toFixed(1)} GB download` : "no download";
  const action = mayI("write") ? "Turn on" : "Unlock to turn on";
  return el(
    "button.link.offer",
    { onclick: mayI("write") ? turnOn : askForToken },
    `${action} search by description: ${download}, ${duration(seconds_left)} of work`,
  );
}

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 2) return "about a minute";
  return minutes < 100 ? `about ${minutes} minutes` : `about ${Math.round(minutes / 60)} hours`;
}
