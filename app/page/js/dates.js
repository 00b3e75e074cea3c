// Spans of dates, as people type and read them. The API's `taken_before` is the first day that is left out.

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const DAY_MS = 86_400_000;

const isoDay = (date) => date.toISOString().slice(0, 10);
export const shiftDay = (day, by) => isoDay(new Date(Date.parse(day) + by * DAY_MS));

/** The filter for "2023", "2023-07", "2023-07-14" or "July 2023"; null for anything else. */
export function typedDates(typed) {
  const numeric = typed.toLowerCase().replace(/^([a-z]{3,})\s+(\d{4})$/, (_, name, year) => {
    return `${year}-${MONTHS.findIndex((month) => month.startsWith(name)) + 1}`;
  });
  const [, year, month, day] = numeric.match(/^((?:18|19|20)\d\d)(?:[-/](\d\d?))?(?:[-/](\d\d?))?$/) ?? [];
  const first = new Date(Date.UTC(year, (month ?? 1) - 1, day ?? 1));
  if (first.getUTCMonth() !== (month ?? 1) - 1) return null;
  const next = Date.UTC(year, day ? month - 1 : (month ?? 12), day ? Number(day) + 1 : 1);
  return { taken_after: isoDay(first), taken_before: isoDay(new Date(next)) };
}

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
