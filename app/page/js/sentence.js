// Finding the dates, towns, tags and labels within a sentence.

import { typedDates } from "./dates.js";
import { findNames } from "./labels.js";
import { onChange } from "./server.js";

// The longest phrase that is tried: "between 1 July 2023 and 14 July 2023".
const MOST_WORDS = 8;

const wordsIn = (text) => new Set(text.split(" "));
// They join a name to the sentence, and leave with it.
const LINKS = wordsIn("a an the and or of with in on at near around from during taken");
const FILLERS = new Set([...LINKS, ...wordsIn("my all photo photos picture pictures image images")]);
// A town's name is often a word too, as Nice and Reading are, so it needs one of these or a capital.
const TOWN_LINKS = wordsIn("in at near around from");
const NEGATIONS = wordsIn("no not without except");

/** A text without its case, accents and punctuation. */
export const keyOf = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();

/** "near Portland, Oregon, United States" is found by its town, its town and region, its region or its country. */
function partsOf(place) {
  const parts = place.replace(/^near /, "").split(", ");
  return [...parts, parts[0].replace(/ City$/, ""), ...parts.map((_, at) => parts.slice(0, at + 1).join(", "))];
}

const indexes = new Map();
onChange(() => indexes.clear());

/** By its key, each of the collection's names of a kind. */
async function indexOf(kind) {
  if (!indexes.has(kind)) {
    const listed = kind === "town" ? "place" : kind;
    const names = (await findNames(listed, "")).flatMap((it) => (kind === "town" ? partsOf(it.place) : it[kind]));
    indexes.set(kind, new Map(names.map((name) => [keyOf(name), name])));
  }
  return indexes.get(kind);
}

/**
 * `kinds` are those of "date", "town", "label" and "tag" to look for. It resolves to:
 * - `dates`, as a filter, and the `names`, each a `kind` and a `name`;
 * - `text`, what is left to describe the picture, and `keywords`, the words that nothing else stands for.
 */
export async function readSentence(typed, kinds) {
  const named = kinds.filter((kind) => kind !== "date");
  const known = await Promise.all(named.map(async (kind) => [kind, await indexOf(kind).catch(() => new Map())]));
  const words = typed.match(/-?"[^"]*"|\S+/g) ?? [];
  const [names, text, keywords] = [[], [], []];
  let dates = null;

  function meaningOf(from, to) {
    const [phrase, before] = [words.slice(from, to), words.slice(0, from).map(keyOf)];
    const isExcluded = NEGATIONS.has(before.findLast((word) => !LINKS.has(word)));
    if (isExcluded || phrase.some((word) => /^(-\S|")/.test(word))) return null;
    const span = kinds.includes("date") && !dates && typedDates(phrase.join(" ").replace(/[,.;!?]$/, ""));
    if (span) return { span };
    const key = keyOf(phrase.join(" "));
    if (!key || FILLERS.has(key)) return null;
    const mayBeTown = TOWN_LINKS.has(before.at(-1)) || (from > 0 ? /^\p{Lu}/u.test(phrase[0]) : isDate(to));
    const [kind, index] = known.find(([it, index]) => index.has(key) && (it !== "town" || mayBeTown)) ?? [];
    return kind && { kind, name: index.get(key) };
  }
  const isDate = (from) => typedDates(words.slice(from).join(" ").replace(/^(in|on) /i, ""));

  for (let from = 0, to; from < words.length; from = to) {
    to = Math.min(words.length, from + MOST_WORDS);
    let meaning;
    while (!(meaning = meaningOf(from, to)) && to > from + 1) to--;
    if (!meaning && !FILLERS.has(keyOf(words[from]))) keywords.push(words[from]);
    if (meaning?.span) dates = meaning.span;
    else if (meaning) names.push(meaning);
    if (!meaning || describes(meaning)) text.push(...words.slice(from, to));
    else while (text.length && LINKS.has(keyOf(text.at(-1)))) text.pop();
  }
  const saysSomething = text.some((word) => !FILLERS.has(keyOf(word)));
  return { dates, names, text: saysSomething ? text.join(" ").replace(/,$/, "") : "", keywords: keywords.join(" ") };
}

/** "dog" says what a picture shows, and stays in the sentence. A date, a town or "Anna" would only mislead the model. */
export const describes = ({ kind, name }) => kind === "label" || (kind === "tag" && name === name.toLowerCase());
