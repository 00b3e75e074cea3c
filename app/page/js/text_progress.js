// A banner for as long as search by description is being prepared.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { number } from "./format.js";
import { duration } from "./sentence.js";
import { mayI, server } from "./server.js";

const POLL_MS = 2000;
let poll;

export async function watchText(banner) {
  clearTimeout(poll);
  if (!server.info?.text || !mayI("read")) return fill(banner);
  const status = await get("status").catch(() => null); // the next poll tries again
  if (status) fill(banner, news(status));
  clearTimeout(poll);
  if (!status || status.work || status.text.fault) poll = setTimeout(watchText, POLL_MS, banner);
}

function news({ text: { done, total, fault, download_bytes, seconds_left } }) {
  if (fault) return el("p", `Search by description has stopped, and will try again. ${fault}`);
  if (download_bytes) return el("p.busy", "Getting the text model. Search by picture works meanwhile.");
  const progress = `${number(done)} of ${number(total)} pictures, ${duration(seconds_left)} left`;
  return done < total && el("p.busy", `Preparing search by description: ${progress}.`);
}
