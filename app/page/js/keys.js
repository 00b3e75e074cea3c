// Keys that work wherever the focus is, even when the control that had it has gone.

// These have their own use for keys.
const TYPED_INTO = "input:not([type=checkbox]), select, textarea, video, .map";

/** Letters are in lower case, and "Ctrl+" stands for ⌘ too. */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const name = key.length === 1 ? key.toLowerCase() : key;
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${name}` : name;
}

function isInReach(node) {
  const topmost = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  return node.checkVisibility() && topmost.contains(node);
}

/**
 * `actions` go by the key's name. They work while `node` is in sight and not under a dialog, or without one, always.
 * Only arrows repeat while they are held.
 */
export function onKeys(node, actions) {
  addEventListener("keydown", (event) => {
    const action = actions[nameOf(event)];
    if (!action || event.altKey || event.target.closest(TYPED_INTO) || (node && !isInReach(node))) return;
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) action(event);
  });
}
