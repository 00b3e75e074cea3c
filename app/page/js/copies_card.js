// One group of copies: its files side by side, why one is kept, and the ways to choose otherwise.

import { compareClosely } from "./close_up.js";
import { el, fill, isTransient } from "./dom.js";
import { count, dateAndTime, degrees, directoryOf, fileSize, nameOf, number, pixels } from "./format.js";
import { mayI } from "./server.js";
import { tile } from "./tiles.js";
import { toast } from "./toast.js";

// A group can hold thousands of one placeholder picture.
const SHOWN_OF_A_GROUP = 12;

/** `choose(group, choice)` takes what /api/duplicates/choices does. */
export function copiesCard(group, route, dismissed, choose) {
  const { kind, images, reason, chosen } = group;
  const spare = images.reduce((sum, { bytes, spare }) => sum + (spare ? bytes : 0), 0);
  const button = (id, name, onclick) => el("button", { "data-id": id, onclick }, name);

  function actionsOn(image, index) {
    const isAlone = images.every((it) => it.spare === (it !== image));
    const compare = () =>
      compareClosely(images[0], image).catch((error) =>
        toast(error.message, isTransient(error) && { label: "Try again", run: compare }),
      );
    return el(
      "div.row",
      mayI("write") &&
        !dismissed &&
        !isAlone &&
        image.folder &&
        button(`choice-${image.id}`, "Keep only this", () => choose(group, { keep: image.id })),
      mayI("write") &&
        !dismissed &&
        (image.spare || image.kept_too) &&
        button(`too-${image.id}`, image.kept_too ? "Undo keeping this" : "Keep this too", () =>
          choose(group, image.kept_too ? { images: [image.id] } : { keep_too: image.id }),
        ),
      index > 0 &&
        image.kind === "image" &&
        image.relation !== "identical" &&
        button(`compare-${image.id}`, "Compare closely", compare),
    );
  }

  const files = el("div.files");
  function show(shown) {
    const more = button("more", `Show ${number(images.length - shown)} more`, () => show(images.length));
    fill(files, table(images.slice(0, shown), route, actionsOn), images.length > shown && more);
  }
  show(SHOWN_OF_A_GROUP);

  const withdraw = (name) => button(`choice-${images[0].id}`, name, () => choose(group, {}));
  const choices = dismissed
    ? withdraw("They are copies")
    : [
        chosen && withdraw("Undo my choice"),
        button(`not-${images[0].id}`, "Not copies", () => choose(group, { not_copies: true })),
      ];
  const title = count(images.length, kind === "identical" ? "identical file" : "version");
  const node = el(
    "div.card",
    el(
      "header",
      el("h2", title),
      spare > 0 && el("span.muted", `${fileSize(spare)} spare`),
      mayI("write") && el("div.row", choices),
    ),
    el("p.reason", dismissed ? "You said that these are not copies, so all of them stay." : reason),
    files,
  );
  node.style.setProperty("--files", images.length);
  return node;
}

/** A column a file. What sets one apart from the first is stressed. */
function table(images, route, actionsOn) {
  const isSpread = images.some(({ folder }) => folder !== images[0].folder);
  const rootOf = ({ folder }) => (isSpread ? folder : folder.split(/[/\\]/).at(-1));
  const row = (name, cells) => el("tr", el("th", { scope: "row" }, name), cells);
  const plain = (name, make) =>
    row(
      el("span.unseen", name),
      images.map((...it) => el("td", make(...it))),
    );
  function facts(name, valueOf) {
    const values = images.map((image) => valueOf(image) || "None");
    return row(
      name,
      values.map((value) => el(value === values[0] ? "td" : "td.differs", value)),
    );
  }
  const verdict = ({ spare, relation }) => [
    el(spare ? "span.badge" : "span.badge.verified", spare ? "Spare" : "Keep"),
    ` ${relation}`,
  ];
  return el(
    "table",
    plain("Picture", (image) => tile(image, route, null)),
    plain("Verdict", verdict),
    facts("Name", nameOf),
    facts("Folder", (image) => (image.folder ? directoryOf(image, rootOf(image)) : "Uploads")),
    facts("Pixels", pixels),
    facts("Bytes", ({ bytes }) => number(bytes)),
    facts("Taken", ({ taken_at }) => taken_at && dateAndTime(taken_at)),
    facts("Place", ({ place, location }) => place ?? (location && degrees(location))),
    images.some(({ tags }) => tags.length) && facts("Tags", ({ tags }) => tags.join(", ")),
    plain("Actions", actionsOn),
  );
}
