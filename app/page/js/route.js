// Every view has an address, `#/browse?label=cat`, and the address is all the state there is.

export class Route {
  constructor(name, params = {}) {
    this.name = name;
    this.params = Object.fromEntries(
      Object.entries(params).filter(([, value]) => value != null && value !== ""),
    );
  }

  static current() {
    const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
    return new Route(name || "home", Object.fromEntries(new URLSearchParams(query)));
  }

  get href() {
    const query = String(new URLSearchParams(this.params));
    return `#/${this.name}${query && "?"}${query}`;
  }

  /** A null removes a parameter. */
  with(changes) {
    return new Route(this.name, { ...this.params, ...changes });
  }

  /** The view itself, without the picture that may be open over it. */
  get beneath() {
    return this.with({ open: null, frame: null });
  }

  opening(image) {
    return this.with({ open: image.id, frame: image.frame || null });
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
