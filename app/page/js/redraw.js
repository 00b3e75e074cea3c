// Bringing a list up to date in place, so that scroll, focus and loaded pictures stay as they are.

import { keepingFocus } from "./dom.js";

const keyOfChild = new WeakMap();

/** Gives `parent` one child for each item. `make(item)` is called only for those with a new key. */
export function redraw(parent, items, make, keyOf = (item) => JSON.stringify(item)) {
  const old = new Map([...parent.children].map((child) => [keyOfChild.get(child), child]));
  const children = items.map((item) => {
    const key = keyOf(item);
    const child = old.get(key) ?? make(item);
    old.delete(key);
    keyOfChild.set(child, key);
    return child;
  });
  keepingFocus(parent, () => arrange(parent, children));
  return children;
}

/** Children that are in order already are not moved. */
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
