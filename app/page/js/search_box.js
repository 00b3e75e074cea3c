// The one box for sentences, keywords and pictures, with the filters as chips beneath it.
// Beside results it shows the words that rank them, except while others are being typed.

import { filterChips } from "./chips.js";
import { el, fill, icon, iconButton } from "./dom.js";
import { pickPhoto } from "./intake.js";
import { Route } from "./route.js";
import { mayI, server } from "./server.js";
import { hasPicture, kindAskedFor, narrowed, suggestionsFor, withoutSentence } from "./suggestions.js";

let boxes = 0;

/** `{ node, update(route), search(text) }`. It changes the address itself. */
export const searchBox = () => new SearchBox();

class SearchBox {
  #route = Route.current().beneath;
  #list = el("ul", { id: `suggestions-${++boxes}`, role: "listbox", "aria-label": "Suggestions" });
  #remark = el("p.muted");
  #menu = el("div.suggestions", this.#list, this.#remark);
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
  /** What was typed before "tag: " or the like took its place. */
  #setAside = null;

  constructor() {
    const onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    const picture = iconButton("camera", "Search with a picture", pickPhoto);
    const submit = el("button.primary.round", { "aria-label": "Search", title: "Search" }, icon("lens"));
    const clear = iconButton("cross", "Clear the words", () => this.#clear());
    const form = el("form", { role: "search", onsubmit }, this.#input, clear, picture, submit, this.#menu);
    // A press on any other part must leave the focus where it is.
    const onmousedown = (event) => event.target === this.#input || event.preventDefault();
    this.node = el("div.search-box", { onmousedown, onfocusout: (event) => this.#leave(event) }, form, this.#chips);
    this.#close();
  }

  update(route) {
    this.#route = route;
    this.#input.placeholder = promptFor(route);
    this.#revert();
    const hadFocus = this.#chips.contains(document.activeElement);
    fill(this.#chips, filterChips(route, this.#refine, this.#listAll));
    if (hadFocus) this.#chips.querySelector("button")?.focus({ preventScroll: true });
  }

  search(text) {
    this.#input.value = text;
    this.#close();
    return this.#submit();
  }

  /** The view that `typed` leads to, were Enter pressed. */
  async #meant(typed) {
    if (typed.trim() === (this.#route.params.text ?? "") || kindAskedFor(this.#route, typed)) return this.#route;
    const [first] = await suggestionsFor(this.#route, typed.trim());
    return first?.route ?? withoutSentence(this.#route);
  }

  /** A filter is set together with the words that are typed. */
  #refine = async (changes) => {
    this.#follow({ route: narrowed(await this.#meant(this.#setAside ?? this.#input.value), changes) });
  };

  #listAll = (kind) => {
    this.#setAside ??= this.#input.value;
    this.#input.value = `${kind}: `;
    this.#input.focus();
    this.#suggest();
  };

  /** Resolves to the suggestions. */
  async #suggest() {
    const typed = this.#input.value.trim();
    let remark = typed.endsWith(":") ? "There are none yet." : "Nothing has that name.";
    const offered = (this.#offered = this.#suggestionsFor(typed).catch((error) => {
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
        el("span", suggestion.text, ...(suggestion.chips ?? []).map(added)),
        el("span.muted", suggestion.note),
      );
    fill(this.#list, found.map(option)).hidden = found.length === 0;
    fill(this.#remark, remark).hidden = found.length > 0;
    this.#menu.hidden = !typed;
    this.#input.ariaExpanded = found.length > 0;
    this.#highlight(0);
    return found;
  }

  async #suggestionsFor(typed) {
    if (!kindAskedFor(this.#route, typed)) this.#setAside = null;
    return suggestionsFor(this.#setAside ? await this.#meant(this.#setAside) : this.#route, typed);
  }

  #highlight(index) {
    const options = [...this.#list.children];
    this.#active = (index + options.length) % options.length || 0;
    options.forEach((option, at) => (option.ariaSelected = at === this.#active));
    this.#input.setAttribute("aria-activedescendant", options[this.#active]?.id ?? "");
    options[this.#active]?.scrollIntoView({ block: "nearest" });
  }

  #close() {
    this.#input.value = this.#setAside ?? this.#input.value;
    this.#offered = this.#setAside = null;
    this.#menu.hidden = true;
    this.#input.ariaExpanded = false;
    this.#input.removeAttribute("aria-activedescendant");
  }

  #revert() {
    this.#close();
    this.#input.value = this.#route.params.text ?? "";
  }

  /** A chip's dialog, or another window, is only a detour. */
  #leave({ relatedTarget }) {
    const isDetour = relatedTarget?.closest(".search-box, dialog.ask") || !document.hasFocus();
    if (this.#route.name === "search" && !isDetour) this.#revert();
  }

  #press(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const escapes = event.key === "Escape";
    if (by || escapes) event.preventDefault();
    if (escapes && this.#offered) this.#close();
    else if (escapes) this.#revert();
    else if (by && this.#offered) this.#highlight(this.#active + by);
    else if (by) this.#suggest();
  }

  async #submit() {
    if (!this.#input.value.trim()) return this.#follow({ route: await this.#wordless() });
    const chosen = (await (this.#offered ?? this.#suggest()))[this.#active];
    if (chosen) this.#follow(chosen);
  }

  async #wordless() {
    return narrowed(await withoutSentence(this.#route), {});
  }

  async #clear() {
    const focus = () => document.querySelector("main .search-box input")?.focus();
    this.#revert();
    focus();
    if (!this.#route.params.text) return;
    addEventListener("hashchange", focus, { once: true }); // the next view may have a box of its own
    this.#follow({ route: await this.#wordless() });
  }

  #follow({ route }) {
    this.update(this.#route); // as Back is to find it
    route.go();
  }
}

const added = (chip) => el("span.added", icon(chip.icon), chip.text);

function promptFor(route) {
  if (server.info.text)
    return hasPicture(route) ? "Like this, but…" : `Describe a picture${mayI("read") ? ", or name it" : ""}`;
  return mayI("read") ? "Name, tag, town, date" : "A label";
}
