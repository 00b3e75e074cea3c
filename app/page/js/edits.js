// Changes to any number of images. Each resolves to a function that takes it back.

import { post } from "./api.js";
import { count } from "./format.js";
import { announceChange } from "./server.js";

// Few enough for a request's limits, even with long tags.
const AT_ONCE = 500;

const idsOf = (images) => images.map(({ id }) => id);
const refusal = (status, message) => Object.assign(new Error(message), { status });

async function inBatches(route, items, bodyOf) {
  const answers = [];
  try {
    for (let start = 0; start < items.length; start += AT_ONCE)
      answers.push(await post(`batch/${route}`, { body: bodyOf(items.slice(start, start + AT_ONCE)) }));
  } finally {
    if (answers.length) announceChange();
  }
  return answers;
}

/** Makes one `change` to all the `images`, and brings those objects up to date. */
export async function correct(images, change) {
  const byId = new Map(images.map((image) => [image.id, image]));
  async function send(all) {
    const answers = await inBatches("correct", all, (changes) => ({ changes }));
    const changed = answers.flatMap((answer) => answer.images);
    if (!changed.length) throw refusal(404, "Nothing was changed: the collection no longer has what you chose.");
    for (const { id, label, tags, location, place } of changed)
      Object.assign(byId.get(id), { label, tags, location, place });
    return answers.flatMap(({ undo }) => undo);
  }
  const undo = await send(images.map(({ id }) => ({ id, ...change })));
  return () => send(undo);
}

export async function moveToTrash(images) {
  await inBatches("delete", idsOf(images), (ids) => ({ ids, trash: true }));
  return () => restore(images);
}

export async function restore(images) {
  const answers = await inBatches("restore", idsOf(images), (ids) => ({ ids }));
  const faults = [];
  for (const id of answers.flatMap((it) => it.not_restored))
    await post(`images/${id}/restore`).then(announceChange, (error) => faults.push(error));
  if (!faults.length) return () => moveToTrash(images);
  const [{ status, message }] = faults;
  throw refusal(status, `${count(faults.length, "image")} could not be restored. ${message}`);
}
