// Spans of dates, as people type and read them. The API's `taken_before` is the first day that is left out.

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const DAY_MS = 86_400_000;

const isoDay = (date) => date.toISOString().slice(0, 10);
export const shiftDay = (day, by) => isoDay(new Date(Date.parse(day) + by * DAY_MS));

const [YEAR, DAY] = ["(?<year>(?:18|19|20)\\d\\d)", "(?<day>\\d\\d?)(?:st|nd|rd|th)?"];
const [MONTH, MONTH_NAME] = ["(?<month>\\d\\d?)", "(?<name>[a-z]{3,})\\.?"];
const [DAY_FIRST, MONTH_FIRST] = [`${DAY}[-./]${MONTH}[-./]${YEAR}`, `${MONTH}/${DAY}/${YEAR}`];
// The first that gives a real date is meant. So 04/07/2023 goes by the browser's language.
const FORMS = [
  `${YEAR}(?:[-/]${MONTH}(?:[-/]${DAY})?)?`,
  `(?:${DAY}\\.? (?:of )?)?${MONTH_NAME},? ${YEAR}`,
  `${MONTH_NAME} ${DAY},? ${YEAR}`,
  ...(navigator.language === "en-US" ? [MONTH_FIRST, DAY_FIRST] : [DAY_FIRST, MONTH_FIRST]),
].map((form) => new RegExp(`^${form}$`));
const RANGE = /^(?:from |between )?(.+?)(?: to | until | and | ?– ?|-(?=\d{4}$))(.+)$/;
// By the word before a date, the filter that it sets, and to which end of that date.
const BOUNDS = {
  before: ["taken_before", "taken_after"],
  until: ["taken_before", "taken_before"],
  since: ["taken_after", "taken_after"],
  after: ["taken_after", "taken_before"],
};

/** The filter for a year, a month or a day, for "before 2020" and the like, or for "2019 to 2021". Otherwise null. */
export function typedDates(typed) {
  const text = typed.toLowerCase();
  const [, bound, date] = text.match(/^(?:(before|until|since|after) )?(.*)/);
  const span = spanOf(date);
  if (span && !bound) return span;
  if (span) return { taken_after: null, taken_before: null, [BOUNDS[bound][0]]: span[BOUNDS[bound][1]] };
  const [first, last] = text.match(RANGE)?.slice(1).map(spanOf) ?? [];
  if (!first || !last || first.taken_after > last.taken_after) return null;
  return { taken_after: first.taken_after, taken_before: last.taken_before };
}

function spanOf(text) {
  for (const form of FORMS) {
    const { year, name, day, month = name && monthNamed(name) } = text.match(form)?.groups ?? {};
    const first = new Date(Date.UTC(year, (month ?? 1) - 1, day ?? 1));
    if (first.getUTCMonth() !== (month ?? 1) - 1 || year > new Date().getFullYear()) continue;
    const next = Date.UTC(year, day ? month - 1 : (month ?? 12), day ? Number(day) + 1 : 1);
    return { taken_after: isoDay(first), taken_before: isoDay(new Date(next)) };
  }
  return null;
}

const monthNamed = (name) => MONTHS.findIndex((month) => month.startsWith(name)) + 1;

/** No finer than it need be: "2023", "July 2023", "From July 14, 2023". */
export function datesText(after, before) {
  const ends = [after, before].filter(Boolean).map((text) => new Date(String(text).slice(0, 10)));
  if (ends.some(isNaN)) return [after, before].join(" – ");
  const wholeMonths = ends.every((end) => end.getUTCDate() === 1);
  const wholeYears = wholeMonths && ends.every((end) => end.getUTCMonth() === 0);
  const format = new Intl.DateTimeFormat("en", {
    timeZone: "UTC",
    year: "numeric",
    month: wholeYears ? undefined : "long",
    day: wholeMonths ? undefined : "numeric",
  });
  if (ends.length === 2) return format.formatRange(ends[0], ends[1] - DAY_MS);
  return `${after ? "From" : "Before"} ${format.format(ends[0])}`;
}
