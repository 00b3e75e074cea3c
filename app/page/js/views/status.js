// The work under way, and each thing that could not be read.

import { progressOf } from "../activity.js";
import { get } from "../api.js";
import { el, failure, fill, retry } from "../dom.js";
import { count } from "../format.js";
import { passProgress } from "../passes.js";
import { server } from "../server.js";

// The most that the server lists.
const MOST_FAILED = 10000;

export function statusView() {
  const [work, troubles] = [el("section.card"), el("div.troubles")];

  function news() {
    const now = server.status.work;
    fill(
      work,
      el("h2", now ? progressOf(now) : "No work is under way"),
      now &&
        el("progress", {
          max: now.total || null,
          value: now.total ? now.done : null,
          "aria-label": now.stage,
        }),
      el("p.muted", `${count(server.info.images, "image")} can be searched.`),
      passProgress(),
      el(
        "ul.muted",
        server.info.folders.map((folder) => el("li", folder)),
      ),
    );
  }

  async function refresh() {
    news();
    try {
      const { failed, manifest_faults } = await get("status", { limit: MOST_FAILED });
      fill(
        troubles,
        list(
          "The manifest has faults",
          "Mend it and save it: it is read again by the next run.",
          manifest_faults,
        ),
        list(
          `${count(server.info.failed, "file")} could not be read`,
          "Each is tried again when it changes.",
          failed,
        ),
      );
    } catch (error) {
      fill(troubles, failure(error, retry(error, refresh)));
    }
  }

  const node = el("div.status", el("header.heading", el("h1", "Status")), work, troubles);
  return { node, update: refresh, refresh, news };
}

function list(title, advice, troubles) {
  const entry = ({ path, reason }) => el("li", el("span", path), el("span.muted", reason));
  return (
    troubles.length > 0 &&
    el("section.card", el("h2", title), el("p.muted", advice), el("ul", troubles.map(entry)))
  );
}
