// Search by description: the box for a sentence, and the offer to turn it on.

import { get, request } from "./api.js";
import { el, fill, icon } from "./dom.js";
import { askForToken } from "./forms.js";
import { announceChange, mayI } from "./server.js";

/** A form with one input, `.input`. `onSentence` gets its text on Enter. */
export function sentenceBox(label, placeholder, onSentence) {
  const input = el("input", { type: "search", "aria-label": label, placeholder, maxlength: 1000 });
  function onsubmit(event) {
    event.preventDefault();
    onSentence(input.value.trim());
  }
  const button = el("button.primary.round", { "aria-label": "Search", title: "Search" }, icon("lens"));
  return Object.assign(el("form.sentence", { role: "search", onsubmit }, input, button), { input });
}

/** One button, which says what it will cost. */
export function textOffer() {
  const node = el("div.offer");
  const fault = el("p.fault", { role: "alert" });
  const sayFault = (error) => (fault.textContent = error.message);
  const turnOn = () => request("PUT", "text").then(announceChange, sayFault);
  get("status").then(({ text }) => {
    const download = text.download_bytes ? `a ${(text.download_bytes / 1e9).toFixed(1)} GB download` : "no download";
    const onclick = mayI("write") ? turnOn : askForToken;
    const action = mayI("write") ? "Turn on" : "Unlock to turn on";
    const name = `${action} search by description: ${download}, ${duration(text.seconds_left)} of work`;
    fill(node, el("button", { onclick }, name), fault);
  }, sayFault);
  return fill(node, fault);
}

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 2) return "about a minute";
  return minutes < 100 ? `about ${minutes} minutes` : `about ${Math.round(minutes / 60)} hours`;
}
