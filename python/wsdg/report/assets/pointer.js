// Clicks on items and on their buttons, and selection by dragging a band over them.

const DRAG_PIXELS = 6;
const EDGE_PIXELS = 70; // a drag this near the window's top or bottom scrolls it
let drag = null;
let dragged = false;

function positionOf(target) {
  const shown = target.closest(".item");
  return shown ? pageStart() + [...drawn.values()].indexOf(shown) : -1;
}

byId("items").addEventListener("click", (event) => {
  const at = positionOf(event.target);
  if (at < 0 || dragged) return;
  const item = listed[at];
  const action = event.target.dataset.do;
  if (!action) {
    if (event.shiftKey) selectThrough(at);
    else if (!selected.delete(item)) selected.add(item);
  }
  moveCursor(at, false);
  // A second click on Keep or Drop takes it back.
  if (action) ACTIONS[action !== "relabel" && action === actionOf(verdictOn(item)) ? "clear" : action]([item]);
});

byId("items").addEventListener("dblclick", (event) => {
  if (positionOf(event.target) >= 0 && !event.target.dataset.do) openViewer();
});

byId("selection").addEventListener("click", (event) => ACTIONS[event.target.dataset.do]?.(chosen()));

byId("items").addEventListener("pointerdown", (event) => {
  dragged = false;
  if (event.button || event.pointerType === "touch" || event.target.closest("header")) return;
  drag = { x: event.pageX, y: event.pageY, before: [...selected], pointer: event };
});

function drawBand() {
  const { clientX, clientY } = drag.pointer;
  const [left, right] = [drag.x - scrollX, clientX].sort((a, b) => a - b);
  const [top, bottom] = [drag.y - scrollY, clientY].sort((a, b) => a - b);
  dragged ||= Math.max(right - left, bottom - top) > DRAG_PIXELS;
  if (!dragged) return;
  const box = { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` };
  Object.assign(byId("band").style, box);
  byId("band").hidden = false;
  selected.clear();
  for (const item of drag.before) selected.add(item);
  for (const [item, shown] of drawn) {
    const its = shown.getBoundingClientRect();
    if (its.left <= right && its.right >= left && its.top <= bottom && its.bottom >= top) selected.add(item);
  }
  drawSelection();
}

addEventListener("pointermove", (event) => {
  if (!drag) return;
  drag.pointer = event;
  drawBand();
  if (dragged) scrollBy(0, (Math.max(0, event.y - innerHeight + EDGE_PIXELS) - Math.max(0, EDGE_PIXELS - event.y)) / 3);
});
addEventListener("scroll", () => drag && drawBand());
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    drag = null;
    byId("band").hidden = true;
  });
}
