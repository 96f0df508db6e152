// What a key or a button does. Each action takes the items that it applies to.

// A verdict by key moves on to the next item. One by pointer leaves the page still.
let usingKeys = false;
function noteInput(keys) {
  usingKeys = keys;
  document.body.classList.toggle("using-keys", keys);
}
addEventListener("keydown", () => noteInput(true), true);
addEventListener("pointerdown", () => noteInput(false), true);

const chosen = () => (selected.size && !byId("viewer").open ? [...selected] : listed.slice(cursor, cursor + 1));

function judge(some, decide) {
  setVerdicts(some, decide);
  const judged = new Set(some);
  for (const item of some) selected.delete(item);
  drawVerdicts();
  if (usingKeys || byId("viewer").open) moveCursor(listed.findLastIndex((item) => judged.has(item)) + 1);
}

const DECISIONS = { keep: kept, drop: () => "drop", accept: accepted, clear: () => "" };

// A section's verdict goes to its undecided items, so exceptions stand whether they were made
// before it or after. If none is undecided, it replaces the verdict that most of them share.
function judgeSection({ members }, action) {
  const undecided = members.filter((item) => !verdictOn(item));
  ACTIONS[action](undecided.length ? undecided : tally(members, verdictOn)[0][1]);
}

function acceptAbove(some) {
  const marked = new Set(some);
  const above = listed.slice(0, listed.findLastIndex((item) => marked.has(item)) + 1);
  selected.clear();
  judge(above, (item) => verdictOn(item) || accepted(item));
}

// A single item leads its list, for comparison.
function showSimilar(some) {
  const [first, isOne] = [some[0], some.length === 1];
  const title = isOne ? `Similar to ${first.id}` : `Others like those ${formatCount(some.length)}`;
  byId("viewer").close();
  narrowTo({ members: [...(isOne ? some : []), ...similarTo(some)], title, note: "nearest first" }, UNFILTERED);
}

function undo() {
  const item = undoVerdicts();
  drawVerdicts();
  if (listed.includes(item)) moveCursor(listed.indexOf(item));
}

function deselect() {
  selected.clear();
  drawSelection();
}

const ACTIONS = {
  ...Object.fromEntries(Object.entries(DECISIONS).map(([name, decide]) => [name, (some) => judge(some, decide)])),
  relabel: (some) => pickClass(some),
  view: () => openViewer(),
  similar: showSimilar,
  acceptAbove,
  deselect,
};

byId("undo").onclick = undo;
