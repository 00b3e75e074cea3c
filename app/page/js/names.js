// Where to cut the names that do not fit their tiles: in what they share, not in what tells them apart.

// Sharing fewer letters than this is chance.
const LEAST_SHARED = 4;
// What is kept of the end of a name that is like no other, and at most of the word in which like ones part.
const TAIL = 8;
const WORD = 4;

function sharedLength(name, other = []) {
  let length = 0;
  while (length < name.length && name[length] === other[length]) length++;
  return length;
}

/** For each name, its `[start, rest]`. The start gives way first. */
export function cuts(names) {
  const sorted = [...new Set(names)].sort().map((name) => [...name]);
  return new Map(
    sorted.map((name, index) => {
      const shared = Math.max(sharedLength(name, sorted[index - 1]), sharedLength(name, sorted[index + 1]));
      const word = name
        .slice(0, shared)
        .join("")
        .match(/[\p{L}\p{N}]*$/u)[0];
      const at = shared < LEAST_SHARED ? -TAIL : shared - Math.min(WORD, word.length);
      return [name.join(""), [name.slice(0, at).join(""), name.slice(at).join("")]];
    }),
  );
}
