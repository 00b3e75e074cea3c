// One gesture does one thing. The second click of a double click would land on whatever the first has put there.

// Not every browser counts taps, as all count clicks. A tap this soon after another, and this near, is its second.
const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 32;
// These are meant to be pressed again and again, or have their own use for a double click.
const REPEATABLE = ".repeatable, .leaflet-control-zoom a, .map, video, input:not([type=checkbox])";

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
