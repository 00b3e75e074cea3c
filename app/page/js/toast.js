// A short message at the foot of the page, perhaps with one thing to do about it.

import { el, fill, iconButton } from "./dom.js";

const SHOWN_MS = 6000;
const SHOWN_WITH_ACTION_MS = 15000;

const node = el("div.toasts", { role: "status" });
let timer;

/** `action` is `{ label, run }`. It replaces the message before it. */
export function toast(text, action) {
  async function onclick() {
    dismiss();
    try {
      await action.run();
    } catch (error) {
      toast(error.message, action);
    }
  }
  const button = action && el("button.quiet", { onclick }, action.label);
  fill(node, el("div.toast", el("span", text), button, iconButton("cross", "Dismiss", dismiss)));
  dismissAfter(action ? SHOWN_WITH_ACTION_MS : SHOWN_MS);
}

const dismiss = () => void fill(node);

function dismissAfter(milliseconds) {
  clearTimeout(timer);
  const isInUse = () => node.matches(":hover, :focus-within");
  timer = setTimeout(() => (isInUse() ? dismissAfter(SHOWN_MS) : dismiss()), milliseconds);
}

/** Nothing outside a modal dialog can be clicked, so the messages move into the one on top. */
function stayOnTop() {
  const home = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (node.parentNode !== home) home.append(node);
}

new MutationObserver(stayOnTop).observe(document.body, { subtree: true, attributeFilter: ["open"] });
stayOnTop();
