// Double clicks, double taps and swipes. One gesture does one thing.

// Not every browser counts taps, as all count clicks. A tap this soon after another, and this near, is its second.
const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 32;
// These are meant to be pressed again and again, or have their own use for a double click.
const REPEATABLE = ".repeatable, .leaflet-control-zoom a, .map, video, input:not([type=checkbox])";
// A swipe goes this far across, and at most half as far up or down.
const SWIPE_PX = 50;
// A drag this near a player's foot is on its controls.
const CONTROLS_PX = 72;

/** The second click of a double click would land on whatever the first has put there. */
export function ignoreSecondClicks() {
  let [last, isTouch, isIgnored] = [null, false, false];

  function onpointerdown({ pointerType }) {
    [isTouch, isIgnored] = [pointerType !== "mouse", false];
  }

  // A tap sends this too, and a scroll does not.
  function onmousedown(event) {
    const { target, detail, timeStamp, screenX: x, screenY: y } = event;
    const control = target.closest("a, button") ?? target;
    const isNear = last && Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP_PX;
    const isSecond = isTouch ? isNear && timeStamp - last.timeStamp < DOUBLE_TAP_MS : detail > 1;
    const isSame = control === last?.control;
    isIgnored = isSecond && !(isSame && control.matches(REPEATABLE));
    last = { x, y, timeStamp, control: isSecond ? last?.control : control };
    if (isIgnored && !isSame) swallow(event); // on the same text, it selects a word
  }

  // A click that a key or a script made has no `detail`.
  const onclick = (event) => isIgnored && event.detail > 0 && swallow(event);
  const onkeydown = (event) => event.repeat && event.key === "Enter" && swallow(event);

  addEventListener("pointerdown", onpointerdown, true);
  addEventListener("mousedown", onmousedown, true);
  addEventListener("click", onclick, true);
  addEventListener("dblclick", onclick, true);
  addEventListener("keydown", onkeydown, true);
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Calls `step(1)` when one finger swipes left over `node`, and `step(-1)` when it swipes right. */
export function onSwipe(node, step) {
  let start = null;
  function ontouchstart({ touches, target }) {
    const isOnControls = target.matches("video") && target.getBoundingClientRect().bottom - touches[0].clientY < CONTROLS_PX;
    // On a magnified page, a finger pans.
    start = touches.length === 1 && !isOnControls && visualViewport.scale <= 1 ? touches[0] : null;
  }
  function ontouchend({ changedTouches: [end] }) {
    if (!start) return;
    const [across, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
    if (Math.abs(across) > Math.max(SWIPE_PX, 2 * Math.abs(down))) step(-Math.sign(across));
  }
  node.addEventListener("touchstart", ontouchstart, { passive: true });
  node.addEventListener("touchend", ontouchend);
}
