// Groups of identical files and of copies, for review. Choices made here steer `duplicates --move-to`, and move nothing.

import { get, request } from "../api.js";
import { copiesCard } from "../copies_card.js";
import { el, fill, notice } from "../dom.js";
import { unlockTo } from "../editors.js";
import { LiveFeed } from "../feed.js";
import { count, percent } from "../format.js";
import { redraw } from "../redraw.js";
import { announceChange, mayI } from "../server.js";
import { toast } from "../toast.js";
import { offerUndo } from "../undo.js";

const PAGE = 20;
// Only the owner is told where the collection is.
const ANY_COMMAND = "lookalike duplicates --collection COLLECTION --move-to DIR";

export function duplicatesView() {
  const node = el("div.duplicates");
  let list;
  function update(route) {
    list?.feed.stop();
    list = listing(node, route);
    return list.feed.refresh();
  }
  return { node, update, refresh: () => list.feed.refresh(), news: () => list.carryOn() };
}

function listing(node, route) {
  const [total, state, groups] = [el("span.muted"), el("div"), el("div.groups")];
  const dismissed = route.params.dismissed ? true : null;
  const command = el("code", ANY_COMMAND);
  let isUnfinished = false;

  async function fetchPage(page, signal) {
    const found = await get("duplicates", { ...page, dismissed }, signal);
    return { ...found, items: found.groups };
  }

  function draw({ items, total: all, complete, checked, frames, command: own }) {
    command.textContent = own ?? ANY_COMMAND;
    total.textContent = count(all, "group");
    redraw(groups, items, (group) => copiesCard(group, route, dismissed, choose));
    const none = dismissed
      ? notice("Nothing dismissed", "The groups that you mark as not copies are listed here.")
      : notice("No duplicates", "No file is a copy of another, at any size or crop.");
    const progress = el(
      "p.busy",
      { role: "status" },
      `Looking for copies: ${percent(checked / frames)} checked`,
    );
    fill(state, complete ? all === 0 && none : progress);
    isUnfinished = !complete;
    setTimeout(carryOn);
  }

  /** Each call takes the check further, for as long as someone is looking. */
  function carryOn() {
    if (!isUnfinished || !groups.isConnected) return;
    isUnfinished = false;
    feed.refresh();
  }

  async function choose(group, choice) {
    const images = group.images.map(({ id }) => id);
    async function send(choices) {
      for (const it of choices) await request("POST", "duplicates/choices", { body: { images, ...it } });
      await announceChange();
    }
    const before = dismissed ? [{ not_copies: true }] : choicesIn(group);
    await send([choice]).then(
      () => offerUndo(dismissed ? "They are copies again." : outcomeOf(choice), () => send(before)),
      (error) => toast(error.message),
    );
  }

  const feed = new LiveFeed(PAGE, fetchPage, draw, "Looking for copies…");
  const other = el(
    "a",
    { href: route.with({ dismissed: dismissed ? null : 1 }).href },
    dismissed ? "Back to the copies" : "Dismissed groups",
  );
  const tools = el("div.row", !mayI("write") && unlockTo("choose"), other);
  const advice = el(
    "p.advice",
    "Nothing here moves or deletes a file. When you have chosen, ",
    command,
    " moves the spare ones out of your folders.",
  );
  const heading = el("header.heading", el("h1", dismissed ? "Not copies" : "Duplicates"), total, tools);
  fill(node, heading, !dismissed && advice, state, groups, feed.end);
  return { feed, carryOn };
}

/** The choices that make a group as it is now. */
const choicesIn = ({ chosen, images }) => [
  chosen ? { keep: images[0].id } : {},
  ...images.filter(({ kept_too }) => kept_too).map(({ id }) => ({ keep_too: id })),
];

function outcomeOf({ not_copies, keep, keep_too }) {
  if (not_copies) return "They all stay, under Dismissed groups.";
  if (keep) return "Chose the copy to keep.";
  return keep_too ? "That copy stays too." : "Withdrew your choice.";
}
