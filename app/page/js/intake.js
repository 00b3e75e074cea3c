// The ways a photo comes in: picked, taken, dropped or pasted.

import { el } from "./dom.js";
import { hasExamples } from "./examples.js";
import { filterParams } from "./filters.js";
import { remember } from "./query.js";
import { Route } from "./route.js";
import { toast } from "./toast.js";

// File pickers do not count these as images on every system.
export const ACCEPT =
  "image/*,video/*,.heic,.heif,.avif,.jxl,.jp2,.psd,.avi,.mts,.m2ts,.dng,.cr2,.cr3,.nef,.arw,.raf,.orf,.rw2";

export const pickPhoto = () => pick({ accept: ACCEPT });
export const takePhoto = () => pick({ accept: "image/*", capture: "environment" });
export const pickButton = (text) => el("button.primary", { onclick: pickPhoto }, text);

/** The filters stay. The examples were about the last query. */
function searchWith(file) {
  const [last, hasChips] = [Route.current(), document.querySelector("main .search-box")];
  if (hasExamples(last)) toast("A new picture starts without the examples. Back returns to them.");
  new Route("search", { ...(hasChips && filterParams(last)), upload: remember(file) }).go();
}

function pick(attributes) {
  document.querySelector("#picker")?.remove();
  const onchange = () => input.files.length && searchWith(input.files[0]);
  const input = el("input", { id: "picker", type: "file", hidden: true, onchange, ...attributes });
  document.body.append(input); // Safari forgets an input that is not in the page
  input.click();
}

/** A folder comes as a file too, but one that cannot be read. */
function searchWithFirst({ items }) {
  const offered = [...items].filter(({ kind }) => kind === "file");
  const file = offered.find((item) => !item.webkitGetAsEntry()?.isDirectory)?.getAsFile();
  if (file) searchWith(file);
  else if (offered.length) {
    const advice = "Drop one photo to search with it, or add the folder to the collection with ";
    toast(["That is a folder. ", advice, el("code", "lookalike index FOLDER"), "."]);
  }
}

export function acceptDropsAndPastes() {
  const veil = document.querySelector("#drop");
  const inForm = () => document.querySelector("dialog.ask[open]");
  const isOurs = (event) => event.dataTransfer.types.includes("Files") && !inForm();

  addEventListener("dragover", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    veil.hidden = false;
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) veil.hidden = true;
  });
  addEventListener("drop", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    veil.hidden = true;
    searchWithFirst(event.dataTransfer);
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (!inForm()) searchWithFirst(clipboardData);
  });
}
