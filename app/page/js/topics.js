// What a review can be about: how each kind of finding is put, and what accepting it does.

import { get } from "./api.js";
import { fateOf } from "./editors.js";
import { correct, moveToTrash } from "./edits.js";
import { degrees, distance, percent } from "./format.js";

const EXAMPLES = 4;
const HOW_TO_LABEL =
  "Select a few images of each kind in Browse and label them, or sort the files into named folders.";
const WITH_TEXT = "With search by description on, everyday things are named without any.";
const HOW_TO_PLACE = "Select some photos in Browse and place them, or index photos with GPS tags.";

const sure = ({ confidence }) => `${percent(confidence)} sure`;
const relabel = ({ image, label }) => correct([{ ...image }], { label });

/** A heading, and what fetches the images to go under it. */
const examplesOf = (label, image) => [
  `Labelled “${label}”`,
  async (signal) => {
    const { images } = await get("images", { label, limit: EXAMPLES + 1 }, signal);
    return images.filter(({ id }) => id !== image.id).slice(0, EXAMPLES);
  },
];

/**
 * Where nothing is found, `lack(info)` may say that the collection has nothing to go by; otherwise `none` is said.
 * `put(finding)` gives a finding's words and examples. `accept(finding)` resolves to a function that undoes it.
 */
export const TOPICS = {
  mislabelled: {
    name: "Wrong labels",
    lack: ({ labels }) => !labels && ["There are no labels to check", HOW_TO_LABEL],
    none: ["No label looks wrong", "An image is listed here when the others speak against its label."],
    put: (it) => ({
      question: `Is this “${it.label}” rather than “${it.image.label}”?`,
      grounds: `${sure(it)} that its label is wrong.`,
      yes: `Relabel as “${it.label}”`,
      no: `Keep “${it.image.label}”`,
      examples: [examplesOf(it.label, it.image), examplesOf(it.image.label, it.image)],
    }),
    accept: relabel,
  },
  outliers: {
    name: "Outliers",
    none: ["No outlier was found", "An outlier is unlike the images that share its label."],
    put: ({ image }) => ({
      question: image.label ? `Is this out of place among “${image.label}”?` : "Is this out of place here?",
      grounds: image.label
        ? "It fits neither its label nor any other."
        : `It is unlike the other unlabelled images. ${fateOf([image])}`,
      yes: image.label ? "Remove its label" : "Move it to the trash",
      no: "It belongs",
      examples: image.label ? [examplesOf(image.label, image)] : [],
    }),
    accept: (it) => (it.image.label ? relabel(it) : moveToTrash([it.image])),
  },
  labels: {
    name: "Proposed labels",
    lack: ({ labels, text }) =>
      !labels && !text && ["There are no labels to learn from", `${HOW_TO_LABEL} ${WITH_TEXT}`],
    none: [
      "No label to propose",
      "One is proposed for an unlabelled image when it is more likely right than wrong.",
    ],
    put: (it) => ({
      question: `Is this “${it.label}”?`,
      grounds: `It has no label yet. ${sure(it)}.`,
      yes: `Label it “${it.label}”`,
      no: "Leave it unlabelled",
      examples: [examplesOf(it.label, it.image)],
    }),
    accept: relabel,
  },
  places: {
    name: "Proposed places",
    lack: ({ located, text }) => !located && !text && ["There are no places to learn from", HOW_TO_PLACE],
    none: [
      "No place to propose",
      "One is proposed for a photo that shows the same spot as a geotagged one, or was taken minutes from it.",
    ],
    put: ({ estimate, evidence, witness_id }) => ({
      question: `Was this taken ${estimate.place?.replace(/^(?!near )/, "in ") ?? "here"}?`,
      grounds: `${sure(estimate)} that it is within ${distance(estimate.radius_km)} of ${degrees(estimate)}: ${evidence}.`,
      yes: "Give it this place",
      no: "Leave it without",
      examples: witness_id
        ? [["Taken there", async (signal) => [await get(`images/${witness_id}`, {}, signal)]]]
        : [],
    }),
    accept: ({ image, estimate: { lat, lon } }) => correct([{ ...image }], { lat, lon }),
  },
};
