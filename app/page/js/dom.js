// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** `el("a.button.primary", { href, onclick }, "Text", child)`. Attributes are optional; null and false are left out. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return complete(element, parts);
}

export function svg(tag, ...parts) {
  return complete(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

function complete(element, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...parts);
}

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#${name}` }));

export const iconButton = (name, label, onclick) =>
  el("button.quiet.round", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

/** What stands where pictures would: why there are none, and what to do next. */
export const notice = (title, advice, ...actions) =>
  el("div.notice", el("h2", title), el("p", advice), el("div.row", actions));

/** Whether the same request might work later. One that has no `status` never reached the server. */
export const isTransient = ({ status }) => !status || status >= 500 || status === 408;

/** A button, where trying again can help. */
export const retry = (error, onclick) => isTransient(error) && el("button", { onclick }, "Try again");

export function failure(error, ...actions) {
  const onclick = () => document.querySelector("#unlock").click();
  const unlock = [401, 403].includes(error.status) && el("button.primary", { onclick }, "Enter the token");
  return el("div", { role: "alert" }, notice("That did not work", error.message, unlock, ...actions));
}

/** Runs `redraw`, and gives the focus back to the element, or to the tile that has taken its place. */
export function keepingFocus(node, redraw) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  redraw();
  if (!focused) return;
  const replacement = focused.isConnected ? focused : node.querySelector(`[data-id="${focused.dataset.id}"]`);
  replacement?.focus({ preventScroll: true });
}

export const busy = (text) => el("p.busy", { role: "status" }, text);
