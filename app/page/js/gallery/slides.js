// One of a gallery's pictures, as large as the screen allows.

import { el, fill, icon, iconButton } from "../dom.js";
import { onSwipe } from "../gestures.js";
import { onKeys } from "../keys.js";
import { titleOf, trouble } from "./grid.js";
import { addressOf, ask, linkTo, paramsInLink } from "./link.js";

export class Slides {
  #title = el("h2", { id: "slide-title" });
  #stage = el("div.slide");
  #actions = el("footer.row");
  #steppers = { [-1]: this.#stepper("left", "Previous", -1), 1: this.#stepper("right", "Next", 1) };
  #closer = iconButton("cross", "Close", () => this.#dialog.close());
  #dialog = el(
    "dialog.slides",
    { "aria-labelledby": this.#title.id, onclose: () => !this.#dialog.open && this.#open?.leave() },
    el("header", this.#title, this.#steppers[-1], this.#steppers[1], this.#closer),
    this.#stage,
    this.#actions,
  );
  /** The `id` on show, the `grid` beneath it, and how to `leave` for that. */
  #open = null;

  constructor(share) {
    this.share = share;
    this.#closer.autofocus = true;
    document.body.append(this.#dialog);
    onKeys(this.#dialog, { ArrowLeft: () => this.#step(-1), ArrowRight: () => this.#step(1) });
    onSwipe(this.#stage, (by) => this.#step(by));
  }

  /** Without an `id` it closes. */
  async show(id, grid, leave) {
    const open = (this.#open = id && { id: Number(id), grid, leave });
    for (const part of [this.#stage, this.#actions]) fill(part);
    if (!open) return this.#dialog.close();
    if (!this.#dialog.open) this.#dialog.showModal();
    try {
      await grid.firstPage;
      if (this.#neighbour(0) && !this.#neighbour(1)) await grid.more();
      const image = this.#neighbour(0) ?? (await ask(`images/${open.id}`));
      if (open === this.#open) this.#draw(image);
    } catch (error) {
      this.#title.textContent = "Picture";
      if (open === this.#open)
        fill(
          this.#stage,
          trouble(error, () => this.show(id, grid, leave)),
        );
    }
  }

  #draw(image) {
    const preview = addressOf(`images/${image.id}/preview`, { frame: image.frame });
    const original = this.share.originals && addressOf(`images/${image.id}/file`);
    const still = el("img", { src: image.thumbnail_url, alt: titleOf(image) });
    el("img", { src: preview, onload: () => (still.src = preview) });
    const onerror = () => player.replaceWith(still);
    const player =
      image.kind === "video" &&
      original &&
      el("video", { src: original, poster: preview, controls: true, playsinline: true, onerror });
    this.#title.textContent = titleOf(image);
    for (const by of [-1, 1]) this.#steppers[by].ariaDisabled = !this.#neighbour(by);
    fill(this.#stage, player || still);
    fill(
      this.#actions,
      image.kind === "video" && !original && el("p.muted", "This is one frame of a video."),
      el("a.button", { href: linkTo({ like: image.id }) }, icon("lens"), "More like this"),
      el(
        "a.button",
        { href: original || preview, download: original ? "" : `image-${image.id}.jpg` },
        icon("download"),
        "Download",
      ),
    );
  }

  #stepper(symbol, name, by) {
    const button = iconButton(symbol, name, () => this.#step(by));
    button.classList.add("repeatable");
    return button;
  }

  #neighbour(by) {
    const images = this.#open?.grid.images ?? [];
    const index = images.findIndex(({ id }) => id === this.#open.id);
    return index < 0 ? undefined : images[index + by];
  }

  #step(by) {
    const image = this.#neighbour(by);
    if (image) location.replace(linkTo({ ...paramsInLink(), open: image.id }));
  }
}
