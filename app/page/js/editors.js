// The forms that label, tag and place one image or many, and deleting. Each ends with an offer to undo it.

import { el, fill, icon } from "./dom.js";
import { correct, moveToTrash } from "./edits.js";
import { count, degrees, nameOf, number } from "./format.js";
import { ask, askForToken, field } from "./forms.js";
import { findTags, knownLabel, labelInput } from "./labels.js";
import { placePicker } from "./place_picker.js";
import { toast } from "./toast.js";
import { offerUndo } from "./undo.js";

const SUGGESTED_TAGS = 8;

const named = (images) => (images.length === 1 ? nameOf(images[0]) : count(images.length, "image"));
const these = (images) => (images.length === 1 ? "this image" : named(images));

/** What stands in the place of controls that need the token. */
export const unlockTo = (verb) =>
  el("button", { onclick: () => askForToken() }, icon("lock"), `Unlock to ${verb}`);

/** What all the images have alike, or else null. */
function common(images, valueOf) {
  const values = new Set(images.map(valueOf));
  return values.size === 1 ? [...values][0] : null;
}

/**
 * Where the images differ, the field starts empty, so emptiness cannot mean "none": a `box` must be ticked for that.
 * `check(value)` refuses an empty value without it.
 */
function clearing(images, noun, valueOf) {
  if (new Set(images.map(valueOf)).size === 1) return { hint: " (empty for none)", check() {} };
  const [tick, name] = [el("input", { type: "checkbox" }), `Take every ${noun} off`];
  function check(value) {
    if (!value && !tick.checked) throw new Error(`Their ${noun}s differ. Give one, or tick “${name}”.`);
    if (value && tick.checked) throw new Error(`Give a ${noun} or tick “${name}”, not both.`);
  }
  return { hint: "", box: el("label", tick, ` ${name}`), check };
}

async function save(images, onSaved, change) {
  const undo = await correct(images, change);
  onSaved?.();
  return undo;
}

export function editLabel(images, onSaved) {
  const labelOf = ({ label }) => label;
  const { hint, box, check } = clearing(images, "label", labelOf);
  const input = labelInput({ name: "label", value: common(images, labelOf) });
  ask(`Label ${these(images)}`, [field(`Label${hint}`, input), box], "Save", async (values) => {
    const label = await knownLabel(values.label, images);
    check(label);
    const undo = await save(images, onSaved, { label });
    offerUndo(label ? `Labelled ${named(images)} “${label}”.` : `Took the label off ${named(images)}.`, undo);
  });
}

export function editTags(images, onSaved) {
  const counts = new Map();
  for (const tag of images.flatMap(({ tags }) => tags)) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  const boxes = [...counts.keys()].map((value) => el("input", { type: "checkbox", value, checked: true }));
  const entry = (box) => {
    const share = images.length > 1 && el("span.muted", `on ${number(counts.get(box.value))}`);
    return el("label", box, el("span", box.value), share);
  };
  const fields = [
    field("Add tags (between commas)", tagInput()),
    boxes.length > 0 && el("fieldset.tag-list", el("legend", "Untick to remove"), boxes.map(entry)),
  ];
  ask(`Tag ${these(images)}`, fields, "Save", async ({ tags }) => {
    const add_tags = tags.split(",").filter((tag) => tag.trim());
    const remove_tags = boxes.filter(({ checked }) => !checked).map(({ value }) => value);
    if (add_tags.length || remove_tags.length)
      offerUndo(
        `Changed the tags of ${named(images)}.`,
        await save(images, onSaved, { add_tags, remove_tags }),
      );
  });
}

/** It suggests an ending for the last of the tags that are typed. */
function tagInput() {
  const list = el("datalist", { id: "known-tags" });
  async function oninput({ target }) {
    const [, before, last] = target.value.match(/(.*,\s*|)(.*)/);
    const found = await findTags(last).catch(() => []);
    const options = found.slice(0, SUGGESTED_TAGS).map(({ tag }) => el("option", { value: before + tag }));
    fill(list, options);
  }
  return [el("input", { name: "tags", list: list.id, autocomplete: "off", oninput }), list];
}

export function editPlace(images, onSaved) {
  const placeOf = ({ location }) => location && degrees(location);
  const { hint, box, check } = clearing(images, "place", placeOf);
  const before = common(images, placeOf) ?? "";
  const picker = placePicker(`Town, or latitude and longitude${hint}`, before);
  ask(`Place ${these(images)}`, [...picker.fields, box], "Save", async ({ place }) => {
    if (before && place === before) return; // or it would be rounded
    const location = await picker.location();
    check(location);
    const undo = await save(images, onSaved, { location });
    const where = location && (images[0].place ?? degrees(location));
    offerUndo(where ? `Placed ${named(images)}: ${where}.` : `Took the place off ${named(images)}.`, undo);
  });
}

/** Resolves to whether they were deleted. */
export async function deleteImages(images) {
  try {
    offerUndo(`Moved ${named(images)} to the trash. ${fateOf(images)}`, await moveToTrash(images));
    return true;
  } catch (error) {
    toast(error.message);
    return false;
  }
}

/** What deleting does to the files. */
export function fateOf(images) {
  const uploads = images.filter(({ folder }) => !folder).length;
  if (images.length === 1)
    return uploads ? "An upload is erased after 30 days there." : "The file stays in its folder, untouched.";
  return [
    uploads < images.length && "The files stay in their folders, untouched.",
    uploads > 0 && "Uploads are erased after 30 days there.",
  ]
    .filter(Boolean)
    .join(" ");
}
