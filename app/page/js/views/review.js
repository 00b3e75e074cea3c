// What the audit has found, and the labels and places that are proposed, to accept or reject one by one.

import { el, failure, fill, icon, notice, retry } from "../dom.js";
import { nameOf, number, percent } from "../format.js";
import { onKeys } from "../keys.js";
import { redraw } from "../redraw.js";
import { findingCard } from "../review_card.js";
import { ReviewQueue } from "../review_queue.js";
import { Route } from "../route.js";
import { mayI, server } from "../server.js";
import { toast } from "../toast.js";
import { TOPICS } from "../topics.js";

export function reviewView() {
  const node = el("div.review");
  let desk;
  onKeys(node, {
    a: ({ repeat }) => repeat || desk.decide(true),
    r: ({ repeat }) => repeat || desk.decide(false),
    u: () => desk.undo(),
    ArrowLeft: () => desk.step(-1),
    ArrowRight: () => desk.step(1),
  });
  function update(route) {
    desk = new Desk(route);
    fill(node, el("header.heading", el("h1", "Review"), tabs(desk.queue.topic)), desk.node);
    return desk.open();
  }
  return { node, update, refresh: () => desk.load(), news: () => desk.queue.review?.work && desk.load() };
}

function tabs(current) {
  const link = ([topic, { name }]) =>
    el("a", { href: new Route("review", { topic }).href, "aria-current": topic === current && "page" }, name);
  return el("nav.topics", { "aria-label": "Topics" }, Object.entries(TOPICS).map(link));
}

/** The first topic that the collection can have findings of. */
function firstTopic({ labels, located, text }) {
  if (labels) return "mislabelled";
  return located && !text ? "places" : "labels";
}

class Desk {
  #state = el("div.state", { role: "status" });
  #finding = el("div");
  #strip = el("div.strip", { role: "group", "aria-label": "Waiting" });
  #notes = el("div.notes");
  node = el("div.desk", this.#state, this.#finding, this.#strip, this.#notes);
  #stopper = new AbortController();

  constructor(route) {
    const { topic, rejected } = route.params;
    const known = Object.hasOwn(TOPICS, topic) ? topic : firstTopic(server.info);
    this.route = route;
    this.topic = TOPICS[known];
    this.queue = new ReviewQueue(known, Boolean(rejected), () => this.#draw());
  }

  /** A look that is outdated is taken again unasked only if it has nothing left to show, as it may take long. */
  async open() {
    await this.load();
    const { outdated, total, fault } = this.queue.review ?? {};
    if (fault || (outdated && !total && !this.queue.ofRejected)) await this.load(true);
  }

  async load(afresh) {
    try {
      await this.queue.load(afresh);
    } catch (error) {
      const again = retry(error, () => this.load(afresh));
      fill(this.#notes, failure(error, again));
    }
  }

  decide(accepted) {
    if (this.queue.current && mayI("write")) this.#follow(this.queue.decide(accepted));
  }

  undo() {
    this.#follow(this.queue.undo());
  }

  step(by) {
    const { waiting, current } = this.queue;
    this.queue.choose(waiting[waiting.indexOf(current) + by]);
  }

  #follow(change) {
    change.then(
      () => this.load(),
      (error) => toast(error.message),
    );
  }

  #draw() {
    const { review, waiting, current } = this.queue;
    if (!review) return;
    redraw(
      this.#state,
      this.#stateLines(),
      ({ make }) => make(),
      ({ key }) => key,
    );
    redraw(this.#finding, current ? [current] : [], (finding) => this.#card(finding));
    const thumbnails = redraw(
      this.#strip,
      waiting,
      (finding) => this.#thumbnail(finding),
      ({ image }) => image.id,
    );
    thumbnails.forEach((button, index) => (button.ariaCurrent = waiting[index] === current ? "true" : null));
    const shown = thumbnails[waiting.indexOf(current)];
    if (shown) this.#strip.scrollLeft = shown.offsetLeft - this.#strip.clientWidth / 2;

    const notes = review.notes.map((note) => el("p.muted", note));
    if (review.fault) fill(this.#notes, failure(new Error(review.fault), this.#lookAgain()));
    else fill(this.#notes, !current && !review.work && this.#nothing(), notes);
  }

  /** Each is drawn again only when its `key` changes, so that a button is not replaced under the pointer. */
  #stateLines() {
    const { review, left, decided, ofRejected } = this.queue;
    const { work, outdated, rejected } = review;
    const line = (key, make) => ({ key, make: () => make(key) });
    const last = decided.at(-1);
    const words = last && this.#words(last.finding);
    const other = this.route.with({ topic: this.queue.topic, rejected: ofRejected ? null : 1 }).href;
    const undo = () =>
      el("button", { "data-id": "undo", onclick: () => this.undo() }, icon("undo"), "Undo", el("kbd", "U"));
    return [
      left > 0 &&
        line(`${number(left)} ${ofRejected ? "rejected" : "to review"}`, (text) => el("strong", text)),
      work &&
        line(`Looking${work.total ? `: ${percent(work.done / work.total)}` : "…"}`, (text) =>
          el("p.busy", text),
        ),
      last && line("undo", undo),
      last &&
        line(`${nameOf(last.finding.image)}: ${last.accepted ? words.yes : words.no}`, (text) =>
          el("span.muted", text),
        ),
      line("gap", () => el("span.gap")),
      outdated && !work && line("again", () => this.#lookAgain()),
      (rejected > 0 || ofRejected) &&
        line(ofRejected ? "Back to those that wait" : `${number(rejected)} rejected`, (text) =>
          el("a", { href: other }, text),
        ),
    ].filter(Boolean);
  }

  #lookAgain() {
    return el(
      "button",
      { onclick: () => this.load(true), title: "The collection has changed since the last look." },
      "Look again",
    );
  }

  #nothing() {
    const { decided, ofRejected, review } = this.queue;
    if (ofRejected) return notice("Nothing is rejected", "What you reject is listed here.");
    if (decided.length || review.rejected) return notice("All reviewed", "Nothing more waits for you here.");
    return notice(...this.topic.none(server.info));
  }

  #words(finding) {
    return { ...this.topic.put(finding), ...(this.queue.ofRejected && { no: "Withdraw the rejection" }) };
  }

  #card(finding) {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    return findingCard(
      finding.image,
      this.#words(finding),
      this.route,
      (accepted) => this.decide(accepted),
      signal,
    );
  }

  #thumbnail({ image }) {
    const onclick = () => this.queue.choose(this.queue.waiting.find((it) => it.image.id === image.id));
    return el(
      "button",
      { onclick, title: image.path },
      el("img", { src: image.thumbnail_url, alt: nameOf(image) }),
    );
  }
}
