// The one box for sentences, keywords and pictures, with the filters as chips beneath it.

import { filterChips } from "./chips.js";
import { el, fill, icon, iconButton } from "./dom.js";
import { pickPhoto } from "./intake.js";
import { Route } from "./route.js";
import { mayI, server } from "./server.js";
import { hasPicture, narrowed, suggestionsFor } from "./suggestions.js";

let boxes = 0;

/** `{ node, update(route) }`. It changes the address itself. */
export const searchBox = () => new SearchBox();

class SearchBox {
  #route = Route.current().beneath;
  #list = el("ul", { id: `suggestions-${++boxes}`, role: "listbox", "aria-label": "Suggestions" });
  #remark = el("p.muted");
  // A press on it must leave the focus in the box.
  #menu = el("div.suggestions", { onmousedown: (event) => event.preventDefault() }, this.#list, this.#remark);
  #chips = el("div.chips");
  #input = el("input", {
    type: "search",
    role: "combobox",
    "aria-label": "Search",
    "aria-autocomplete": "list",
    "aria-controls": this.#list.id,
    autocomplete: "off",
    maxlength: 1000,
    oninput: () => this.#suggest(),
    onblur: () => this.#close(),
    onkeydown: (event) => this.#press(event),
  });
  /** A promise of the suggestions for what is typed, or null while the list is closed. */
  #offered = null;
  #active = 0;

  constructor() {
    const onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    const picture = iconButton("camera", "Search with a picture", pickPhoto);
    const submit = el("button.primary.round", { "aria-label": "Search", title: "Search" }, icon("lens"));
    const form = el("form", { role: "search", onsubmit }, this.#input, picture, submit, this.#menu);
    this.node = el("div.search-box", form, this.#chips);
    this.#close();
  }

  update(route) {
    this.#route = route;
    this.#input.value = route.params.text ?? "";
    this.#input.placeholder = promptFor(route);
    this.#close();
    const hadFocus = this.#chips.contains(document.activeElement);
    fill(this.#chips, filterChips(route, this.#listAll));
    if (hadFocus) this.#chips.querySelector("button")?.focus({ preventScroll: true });
  }

  #listAll = (kind) => {
    this.#input.value = `${kind}: `;
    this.#input.focus();
    this.#suggest();
  };

  /** Resolves to the suggestions. */
  async #suggest() {
    const typed = this.#input.value.trim();
    let remark = typed.endsWith(":") ? "There are none yet." : "Nothing has that name.";
    const offered = (this.#offered = suggestionsFor(this.#route, typed).catch((error) => {
      remark = error.message;
      return [];
    }));
    this.#active = 0;
    const found = await offered;
    if (offered !== this.#offered) return found;
    const option = (suggestion, index) =>
      el(
        "li",
        { id: `${this.#list.id}-${index}`, role: "option", onclick: () => this.#follow(suggestion) },
        icon(suggestion.icon),
        el("span", suggestion.text),
        el("span.muted", suggestion.note),
      );
    fill(this.#list, found.map(option)).hidden = found.length === 0;
    fill(this.#remark, remark).hidden = found.length > 0;
    this.#menu.hidden = !typed;
    this.#input.ariaExpanded = found.length > 0;
    this.#highlight(0);
    return found;
  }

  #highlight(index) {
    const options = [...this.#list.children];
    this.#active = (index + options.length) % options.length || 0;
    options.forEach((option, at) => (option.ariaSelected = at === this.#active));
    this.#input.setAttribute("aria-activedescendant", options[this.#active]?.id ?? "");
    options[this.#active]?.scrollIntoView({ block: "nearest" });
  }

  #close() {
    this.#offered = null;
    this.#menu.hidden = true;
    this.#input.ariaExpanded = false;
    this.#input.removeAttribute("aria-activedescendant");
  }

  #press(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const closes = event.key === "Escape" && this.#offered;
    if (by || closes) event.preventDefault();
    if (closes) this.#close();
    else if (by && this.#offered) this.#highlight(this.#active + by);
    else if (by) this.#suggest();
  }

  async #submit() {
    if (!this.#input.value.trim()) return narrowed(this.#route, { text: null }).go();
    const chosen = (await (this.#offered ?? this.#suggest()))[this.#active];
    if (chosen) this.#follow(chosen);
  }

  #follow({ route }) {
    this.update(this.#route); // as Back is to find it
    route.go();
  }
}

function promptFor(route) {
  if (server.info.text)
    return hasPicture(route) ? "Like this, but…" : `Describe a picture${mayI("read") ? ", or name it" : ""}`;
  return mayI("read") ? "Name, tag, town, date" : "A label";
}
