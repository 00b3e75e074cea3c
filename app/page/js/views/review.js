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

// A look through this many images is not long to wait for.
const QUICK_UP_TO = 2000;
const OUTDATED = "The collection has changed since the last look.";

export function reviewView() {
  const node = el("div.review");
  let desk;
  onKeys(node, {
    a: () => desk.decide(true),
    r: () => desk.decide(false),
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
  #left = el("strong");
  #looking = el("p.busy");
  #undo = el("button", { onclick: () => this.undo() }, icon("undo"), "Undo", el("kbd", "U"));
  #last = el("span.muted", { role: "status" });
  #again = el("button.quiet", { onclick: () => this.load(true), title: OUTDATED }, "Look again");
  #other = el("a");
  #state = el(
    "div.state",
    { hidden: true },
    this.#left,
    this.#looking,
    this.#undo,
    this.#last,
    this.#again,
    this.#other,
  );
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

  /** An outdated look is taken again unasked only if that is quick, or it has nothing left to show. */
  async open() {
    await this.load(server.info.images <= QUICK_UP_TO);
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
    if (this.queue.current && mayI("write")) this.#follow(this.queue.decide(accepted), "Not saved.");
  }

  undo() {
    if (this.queue.decided.length) this.#follow(this.queue.undo(), "Not undone.");
  }

  step(by) {
    const { waiting, current } = this.queue;
    this.queue.choose(waiting[waiting.indexOf(current) + by] ?? current);
  }

  #follow(change, ifFailed) {
    change.catch((error) => toast(`${ifFailed} ${error.message}`)).then(() => this.load());
  }

  #draw() {
    const { review, current } = this.queue;
    if (!review) return;
    this.#drawState();
    redraw(this.#finding, current ? [current] : [], (finding) => this.#card(finding));
    this.#drawStrip();
    const notes = review.notes.map((note) => el("p.muted", note));
    const lack = this.topic.lack?.(server.info);
    const again = el("button", { onclick: () => this.load(true) }, "Try again");
    if (review.fault) fill(this.#notes, failure(new Error(review.fault), again));
    else if (lack && !current) fill(this.#notes, notice(...lack));
    else fill(this.#notes, !current && !review.work && this.#nothing(), notes);
  }

  #drawState() {
    const { review, left, decided, topic, ofRejected } = this.queue;
    const { work, outdated, rejected } = review;
    const say = (node, text) => (fill(node, text).hidden = !text);
    const last = decided.at(-1);
    say(this.#left, left > 0 && `${number(left)} ${ofRejected ? "rejected" : "to review"}`);
    say(this.#looking, work && (work.total ? `Looking: ${percent(work.done / work.total)}` : "Looking…"));
    say(this.#other, ofRejected ? "Back to those that wait" : rejected > 0 && `${number(rejected)} rejected`);
    fill(
      this.#last,
      last && `${nameOf(last.finding.image)}: ${this.#words(last.finding)[last.accepted ? "yes" : "no"]}`,
    );
    this.#other.href = new Route("review", { topic, rejected: ofRejected ? null : 1 }).href;
    this.#undo.hidden = !last;
    this.#again.hidden = Boolean(work) || !outdated;
    this.#state.hidden = false;
  }

  #drawStrip() {
    const { waiting, current } = this.queue;
    const thumbnail = ({ image }) => {
      const onclick = () => this.queue.choose(this.queue.waiting.find((it) => it.image.id === image.id));
      const picture = el("img", { src: image.thumbnail_url, alt: nameOf(image) });
      return el("button", { onclick, title: image.path }, picture);
    };
    redraw(this.#strip, waiting, thumbnail).forEach((button, index) => {
      const isCurrent = waiting[index] === current;
      if (isCurrent && !button.ariaCurrent)
        this.#strip.scrollLeft = button.offsetLeft - this.#strip.clientWidth / 2;
      button.ariaCurrent = isCurrent ? "true" : null;
    });
  }

  #nothing() {
    const { decided, ofRejected, review } = this.queue;
    if (ofRejected) return notice("Nothing is rejected", "What you reject is listed here.");
    if (decided.length || review.rejected) return notice("All reviewed", "Nothing more waits for you here.");
    return notice(...this.topic.none);
  }

  #words(finding) {
    return { ...this.topic.put(finding), ...(this.queue.ofRejected && { no: "Withdraw the rejection" }) };
  }

  #card(finding) {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    const decide = (accepted) => this.decide(accepted);
    return findingCard(finding.image, this.#words(finding), this.route, decide, signal);
  }
}
