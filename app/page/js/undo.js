// The tab's recent changes, which Undo takes back in turn, the last first.

import { isTransient } from "./dom.js";
import { toast } from "./toast.js";

// Each may hold thousands of images.
const MOST_CHANGES = 50;

/** Each has the `message` that announced it, and a `run` that takes it back. */
const changes = [];
// One at a time, since two may be changes to one image.
let undoing = Promise.resolve();

/** Says what was changed. `run()` takes it back. */
export function offerUndo(message, run) {
  changes.push({ message, run });
  if (changes.length > MOST_CHANGES) changes.shift();
  toast(message, { label: "Undo", run: undo });
}

export const undo = () => (undoing = undoing.then(undoLast));

async function undoLast() {
  const change = changes.pop();
  if (!change) return toast("There is nothing to undo.");
  try {
    await change.run();
    offerEarlier("Undone.");
  } catch (error) {
    if (!isTransient(error) && error.status !== 401) return offerEarlier(`Not undone. ${error.message}`);
    changes.push(change);
    toast(`Not undone. ${error.message}`, { label: "Try again", run: undo });
  }
}

function offerEarlier(outcome) {
  if (changes.length) toast(`${outcome} Before that: ${changes.at(-1).message}`, { label: "Undo", run: undo });
  else toast(outcome);
}
