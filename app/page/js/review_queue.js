// The findings of one topic that wait for a decision, and the decisions that can be undone.

import { get, request } from "./api.js";
import { TOPICS } from "./topics.js";

const PAGE = 40;

export class ReviewQueue {
  /** The server's last answer. */
  review = null;
  waiting = [];
  current = null;
  /** Each has its `finding`, whether it was `accepted`, and once the server has it, its `undo`. */
  decided = [];
  /** Those that wait beyond the ones that were fetched. */
  #beyond = 0;
  // A decision shows at once, and reaches the server in its turn, however fast the keys are pressed.
  #turn = Promise.resolve();

  /** With `ofRejected`, it holds the rejected findings, and to reject one is to withdraw that. */
  constructor(topic, ofRejected, onchange) {
    Object.assign(this, { topic, ofRejected, onchange });
  }

  get left() {
    return this.waiting.length + this.#beyond;
  }

  load(afresh = false) {
    return this.#inTurn(async () => {
      const review = await get(`review/${this.topic}`, { limit: PAGE, rejected: this.ofRejected, afresh });
      const isOf = (finding) => (other) => other.image.id === finding?.image.id;
      const unsent = this.decided.filter(({ undo }) => !undo).map(({ finding }) => finding);
      const index = Math.max(0, this.waiting.indexOf(this.current));
      this.review = review;
      this.#beyond = (this.ofRejected ? review.rejected : review.total) - review.findings.length;
      const found = review.findings.filter((finding) => !unsent.some(isOf(finding)));
      // Likelier ones may have been found meanwhile, but a key must decide the one that is on show.
      const isPushedOut = this.current && this.#beyond > 0 && !found.some(isOf(this.current));
      const isKept = isPushedOut && this.current.confidence <= found.at(-1)?.confidence;
      this.waiting = isKept ? [this.current, ...found.slice(0, -1)] : found;
      this.current = this.waiting.find(isOf(this.current)) ?? this.#near(index);
    });
  }

  choose(finding) {
    this.current = finding ?? this.current;
    this.onchange();
  }

  decide(accepted) {
    const [finding, index] = [this.current, this.waiting.indexOf(this.current)];
    const decision = { finding, accepted };
    this.decided.push(decision);
    this.waiting.splice(index, 1);
    this.current = this.#near(index);
    this.onchange();
    return this.#inTurn(async () => {
      try {
        decision.undo = await (accepted ? TOPICS[this.topic].accept(finding) : this.#reject(finding));
      } catch (error) {
        this.#reopen(decision);
        throw error;
      }
    });
  }

  undo() {
    return this.#inTurn(async () => {
      const decision = this.decided.findLast(({ undo }) => undo);
      if (!decision) return;
      await decision.undo();
      this.#reopen(decision);
    });
  }

  #near(index) {
    return this.waiting[index] ?? this.waiting.at(-1) ?? null;
  }

  #reopen(decision) {
    this.decided.splice(this.decided.indexOf(decision), 1);
    this.waiting.unshift((this.current = decision.finding));
  }

  async #reject({ image, claim }) {
    const mark = (isRejected) =>
      request(isRejected ? "PUT" : "DELETE", `review/${this.topic}/rejected/${image.id}`, {
        params: { claim },
      });
    await mark(!this.ofRejected);
    return () => mark(this.ofRejected);
  }

  #inTurn(job) {
    const done = this.#turn.then(job).finally(this.onchange);
    this.#turn = done.catch(() => {}); // whoever asked is told
    return done;
  }
}
