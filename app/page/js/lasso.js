// Drawing a loop on a map, with Shift held or while the lasso is taken up.

/** The `button` takes it up for one loop. `onLoop(holds)` gets a test of whether a place lies in that. */
export function allowLasso(map, button, onLoop) {
  const container = map.getContainer();
  let [isOn, line] = [false, null];

  function take(on) {
    button.ariaPressed = isOn = container.classList.toggle("lassoing", on);
    map.dragging[on ? "disable" : "enable"]();
  }

  function begin(event) {
    if (!(isOn || event.shiftKey) || !event.isPrimary || event.button) return;
    if (event.target.closest(".leaflet-control")) return;
    event.preventDefault();
    map.dragging.disable();
    container.setPointerCapture(event.pointerId);
    line = L.polygon([map.mouseEventToLatLng(event)], { className: "lasso", interactive: false }).addTo(map);
  }

  function end({ type, isPrimary }) {
    if (!line || !isPrimary) return;
    const [corners] = line.remove().getLatLngs();
    line = null;
    const isLoop = type === "pointerup" && corners.length > 2;
    take(isOn && !isLoop);
    if (!isLoop) return;
    // The release also counts as a click, which must not open what lies beneath.
    const swallow = (event) => event.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    onLoop((place) => isInside(place, corners));
  }

  container.addEventListener("pointerdown", begin, true);
  container.addEventListener("pointermove", (it) => it.isPrimary && line?.addLatLng(map.mouseEventToLatLng(it)));
  container.addEventListener("pointerup", end);
  container.addEventListener("pointercancel", end);
  button.onclick = () => take(!isOn);
}

/** A ray from inside crosses the outline an odd number of times. */
function isInside({ lat, lng }, corners) {
  const crossed = corners.filter((a, index) => {
    const b = corners.at(index - 1);
    return a.lat > lat !== b.lat > lat && lng < a.lng + ((b.lng - a.lng) * (lat - a.lat)) / (b.lat - a.lat);
  });
  return crossed.length % 2 === 1;
}
