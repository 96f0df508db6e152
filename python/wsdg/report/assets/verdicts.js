// The user's verdicts. One is "keep", "drop", "relabel:CLASS", or "" for none.
// Those that the fit pinned come with the page; changes to them live in the browser's storage.

const storagePrefix = `wsdg:${data.storageKey}:`;
const undoStack = []; // for each action, its items with their earlier verdicts

const pinned = new Map(Object.entries(data.pinned));
const pinnedVerdict = (fingerprint) => pinned.get(fingerprint) ?? "";
const verdictOn = (item) => item.review;
const actionOf = (verdict) => verdict.split(":")[0];
const newLabelOf = (verdict) => verdict.slice("relabel:".length);
const relabelled = (item, label) => (label === item.label ? "keep" : `relabel:${label}`);

// An item without a label has none to keep, so it takes the suggested one.
function kept(item) {
  if (item.label) return "keep";
  return item.suggested ? relabelled(item, item.suggested) : verdictOn(item);
}

function accepted(item) {
  if (item.verdict === "ok") return "keep";
  return item.suggested ? relabelled(item, item.suggested) : "drop";
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    byId("no-storage").hidden = false;
  }
}

function storedChanges(storage) {
  const changes = new Map();
  for (const key of Object.keys(storage).filter((key) => key.startsWith(storagePrefix))) {
    const fingerprint = key.slice(storagePrefix.length);
    const [verdict, pinnedThen] = JSON.parse(storage.getItem(key));
    // A verdict that was pinned after this change was made is the newer of the two.
    if ([pinnedThen, ""].includes(pinnedVerdict(fingerprint))) changes.set(fingerprint, verdict);
  }
  return changes;
}

function loadVerdicts() {
  const changes = withStorage(storedChanges);
  for (const item of items) item.review = changes?.get(item.fingerprint) ?? pinnedVerdict(item.fingerprint);
}

// Storage is slow, so a large action is written a part at a time, and at once if the page is left.
const WRITES_PER_TURN = 2000;
const unwritten = new Set();

function writeVerdicts(most) {
  const part = [];
  for (const item of unwritten) if (part.push(item) >= most) break;
  for (const item of part) unwritten.delete(item);
  withStorage((storage) => {
    for (const { fingerprint, review } of part) {
      storage.setItem(storagePrefix + fingerprint, JSON.stringify([review, pinnedVerdict(fingerprint)]));
    }
  });
  if (unwritten.size) setTimeout(writeVerdicts, 0, WRITES_PER_TURN);
}
addEventListener("pagehide", () => writeVerdicts(Infinity));

function storeVerdicts(changes) {
  for (const [item, verdict] of changes) {
    item.review = verdict;
    unwritten.add(item);
  }
  writeVerdicts(WRITES_PER_TURN);
}

// Gives each item the verdict `decide(item)`, as one action.
function setVerdicts(some, decide) {
  const changes = some.map((item) => [item, decide(item)]).filter(([item, verdict]) => verdict !== verdictOn(item));
  if (!changes.length) return;
  undoStack.push(changes.map(([item]) => [item, verdictOn(item)]));
  storeVerdicts(changes);
}

// Takes back the last action, and returns its first item.
function undoVerdicts() {
  const earlier = undoStack.pop() ?? [];
  storeVerdicts(earlier);
  return earlier[0]?.[0];
}

// Now and then, Chromium gives a local file an empty storage for the whole visit if the file asks
// for it straight after a reload. No event marks the safe moment, so let a short time pass.
const SETTLING_MILLISECONDS = 100;
const [arrival] = performance.getEntriesByType("navigation");
while (performance.now() < arrival?.responseEnd + SETTLING_MILLISECONDS);
