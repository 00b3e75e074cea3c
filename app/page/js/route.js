// Every view has an address, `#/browse?label=cat`, and the address is all the state there is.

/** "?a=1&b=2", or nothing. A list repeats its name, and null is left out. */
export function queryString(params) {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value ?? []].flat().map((it) => [name, it]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** Goes to the view on show, with some of its parameters changed. */
export const refine = (changes) => Route.current().with(changes).go();

export class Route {
  constructor(name, params = {}) {
    this.name = name;
    this.params = Object.fromEntries(
      Object.entries(params).filter(([, value]) => value != null && value.length !== 0),
    );
  }

  /** A parameter that is repeated becomes a list. */
  static current() {
    const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
    const given = new URLSearchParams(query);
    const valueOf = (key) => (given.getAll(key).length > 1 ? given.getAll(key) : given.get(key));
    return new Route(name || "home", Object.fromEntries([...given.keys()].map((key) => [key, valueOf(key)])));
  }

  get href() {
    return `#/${this.name}${queryString(this.params)}`;
  }

  /** A null removes a parameter. */
  with(changes) {
    return new Route(this.name, { ...this.params, ...changes });
  }

  /** The view itself, without the picture that may be open over it. */
  get beneath() {
    return this.with({ open: null, frame: null, among: null });
  }

  /** `among` is "evidence" to step through a place's evidence, and not through the view's tiles. */
  opening(image, among = this.params.among) {
    return this.with({ open: image.id, frame: image.frame || null, among });
  }

  go() {
    location.assign(this.href);
  }

  /** Goes there without adding a step for Back. */
  replace() {
    history.replaceState(history.state, "", this.href);
    dispatchEvent(new Event("hashchange"));
  }
}
