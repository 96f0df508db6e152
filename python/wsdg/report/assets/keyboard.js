// Reviewing without the pointer.

// The position of the item that is drawn above or below the cursor. Past the page, the next one.
function onNextLine(direction) {
  const boxes = [...drawn.values()].map((shown, at) => ({ at, box: shown.getBoundingClientRect() }));
  const from = boxes[cursor % PAGE_SIZE].box;
  const distance = ({ box }) => 1000 * Math.abs(box.top - from.top) + Math.abs(box.left - from.left);
  const beyond = boxes.filter(({ box }) => direction * (box.top - from.top) > 1).sort((a, b) => distance(a) - distance(b));
  return pageStart() + (beyond[0]?.at ?? (direction > 0 ? PAGE_SIZE : -1));
}

const MOVES = {
  arrowleft: () => cursor - 1,
  arrowright: () => cursor + 1,
  arrowup: () => onNextLine(-1),
  arrowdown: () => onNextLine(1),
};
const ACTION_KEYS = { k: "keep", d: "drop", r: "relabel", a: "accept", backspace: "clear", f: "similar" };

function selectAll(some) {
  for (const item of some) selected.add(item);
  drawSelection();
}

const LIST_KEYS = {
  " ": () => (selected.delete(listed[cursor]) ? drawSelection() : selectAll([listed[cursor]])),
  g: () => selectAll(sectionAt[cursor].members),
  enter: openViewer,
};
const PAGE_KEYS = { u: undo, s: saveVerdicts, "?": () => byId("keys").showModal() };
const CONTROL_KEYS = { z: undo, s: saveVerdicts };

function responseTo(event) {
  const key = event.key.toLowerCase();
  const enlarged = byId("viewer").open;
  if (event.ctrlKey || event.metaKey) return CONTROL_KEYS[key];
  if (key === "escape") return !enlarged && (selected.size ? deselect : filter.narrowed && goBack);
  if (key in PAGE_KEYS || !listed.length) return PAGE_KEYS[key];
  if (key in MOVES) {
    return () => {
      const to = MOVES[key]();
      if (event.shiftKey) selectThrough(to);
      moveCursor(to);
    };
  }
  if (key in ACTION_KEYS) return () => ACTIONS[key === "a" && event.shiftKey ? "acceptAbove" : ACTION_KEYS[key]](chosen());
  const pressesControl = key !== "g" && event.target.closest?.("button, a");
  return !enlarged && !pressesControl && LIST_KEYS[key];
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.target.closest?.("input, select, #picker, #keys")) return;
  const respond = responseTo(event);
  if (!respond) return;
  event.preventDefault();
  respond();
});
byId("help").onclick = PAGE_KEYS["?"];
