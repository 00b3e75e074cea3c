// Keys that work wherever the focus is, even when the control that had it has gone.

// These have their own use for keys.
const TYPED_INTO = "input:not([type=checkbox]), select, textarea, video, .map";

/** `actions` go by the key's name, letters in lower case. They work while `node` is in sight and not under a dialog. */
export function onKeys(node, actions) {
  addEventListener("keydown", (event) => {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    const action = actions[key.length === 1 ? key.toLowerCase() : key];
    if (!action || altKey || ctrlKey || metaKey || target.closest(TYPED_INTO)) return;
    const topmost = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    if (!node.checkVisibility() || !topmost.contains(node)) return;
    event.preventDefault();
    action(event);
  });
}
