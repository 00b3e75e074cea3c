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
  #writes = Promise.resolve();

  /** With `ofRejected`, it holds the rejected findings, and to reject one is to withdraw that. */
  constructor(topic, ofRejected, onchange) {
    Object.assign(this, { topic, ofRejected, onchange });
  }

  get left() {
    return this.waiting.length + this.#beyond;
  }

  async load(afresh = false) {
    const writes = this.#writes;
    await writes;
    const review = await get(`review/${this.topic}`, { limit: PAGE, rejected: this.ofRejected, afresh });
    if (writes !== this.#writes) return; // it knows nothing of a decision made meanwhile
    const { findings, rejected, total } = (this.review = review);
    const { current } = this;
    const same = findings.find(({ image }) => image.id === current?.image.id);
    this.#beyond = (this.ofRejected ? rejected : total) - findings.length;
    // Likelier ones may have been found meanwhile, but a key must decide the one that is on show.
    const isOutranked = !same && this.#beyond > 0 && current?.confidence <= findings.at(-1).confidence;
    const index = Math.max(0, this.waiting.indexOf(current));
    this.waiting = isOutranked ? [current, ...findings.slice(0, -1)] : findings;
    this.choose(isOutranked ? current : (same ?? this.#near(index)));
  }

  choose(finding) {
    this.current = finding;
    this.onchange();
  }

  decide(accepted) {
    const [finding, index] = [this.current, this.waiting.indexOf(this.current)];
    const decision = { finding, accepted };
    this.decided.push(decision);
    this.waiting.splice(index, 1);
    this.choose(this.#near(index));
    return this.#write(async () => {
      try {
        decision.undo = await (accepted ? TOPICS[this.topic].accept(finding) : this.#reject(finding));
      } catch (error) {
        this.decided = this.decided.filter((it) => it !== decision);
        this.#putBack(finding);
        throw error;
      }
    });
  }

  undo() {
    const decision = this.decided.pop();
    this.#putBack(decision.finding);
    return this.#write(async () => {
      try {
        await decision.undo?.();
      } catch (error) {
        this.decided.push(decision);
        this.waiting = this.waiting.filter((it) => it !== decision.finding);
        this.choose(this.#near(0));
        throw error;
      }
    });
  }

  #putBack(finding) {
    this.waiting = [finding, ...this.waiting.filter((it) => it !== finding)];
    this.choose(finding);
  }

  #near(index) {
    return this.waiting[index] ?? this.waiting.at(-1) ?? null;
  }

  async #reject({ image, claim }) {
    const mark = (isRejected) =>
      request(isRejected ? "PUT" : "DELETE", `review/${this.topic}/rejected/${image.id}`, {
        params: { claim },
      });
    await mark(!this.ofRejected);
    return () => mark(this.ofRejected);
  }

  #write(job) {
    const done = this.#writes.then(job);
    this.#writes = done.catch(() => {}); // whoever asked is told
    return done;
  }
}
