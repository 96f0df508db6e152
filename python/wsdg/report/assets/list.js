// The list: its filters, its cursor and its selection. Only one page of it is ever in the document.

const PAGE_SIZE = hasPictures ? 240 : 100;
const SECTION_PREVIEW = hasPictures ? 60 : 12; // of a long section among others

// `narrowed` replaces the view by one section, and remembers the state to go `back` to.
const UNFILTERED = { label: "", search: "", narrowed: null };
const filter = { ...UNFILTERED, view: firstView };
let passing = []; // the items that pass the filters, in any view
let listed = [];
let sectionAt = []; // for each listed item
let cursor = 0;
const selected = new Set();
const drawn = new Map(); // the elements of this page's items
const headings = new Map(); // and of its sections

const pageStart = () => cursor - (cursor % PAGE_SIZE);

function showView(update) {
  Object.assign(filter, update);
  const search = filter.search.trim().toLowerCase();
  const passes = (item) =>
    (!filter.label || item.label === filter.label) &&
    (!search || item.id.toLowerCase().includes(search) || item.reason.toLowerCase().includes(search));
  passing = items.filter(passes);
  const view = VIEWS[filter.view];
  const sections = filter.narrowed
    ? [{ ...filter.narrowed, members: filter.narrowed.members.filter(passes) }]
    : (view.sections ?? plain)(passing.filter(view.has));
  listed = [];
  sectionAt = [];
  for (const section of sections) {
    section.shown = sections.length > 1 && !section.whole ? section.members.slice(0, SECTION_PREVIEW) : section.members;
    for (const item of section.shown) {
      listed.push(item);
      sectionAt.push(section);
    }
  }
  cursor = 0;
  selected.clear();
  drawFilters();
  drawPage();
  scrollTo(0, 0);
}

function narrowTo(section, update = {}) {
  const back = { filter: { ...filter }, cursor, scrollY };
  showView({ ...update, narrowed: { ...section, small: false, back } });
}

function goBack() {
  const { back } = filter.narrowed;
  showView(back.filter);
  moveCursor(back.cursor, false);
  scrollTo(0, back.scrollY);
}

function drawFilters() {
  byId("class-filter").value = filter.label;
  byId("search").value = filter.search;
  byId("narrowed").hidden = !filter.narrowed;
  byId("about").textContent = filter.narrowed ? "Click, Shift-click or drag to select." : VIEWS[filter.view].about;
  for (const tab of byId("views").children) {
    tab.ariaPressed = String(tab.value === filter.view && !filter.narrowed);
    tab.lastChild.textContent = formatCount(countIn(tab.value, passing));
  }
  for (const row of byId("noise").children) row.classList.toggle("chosen", row.title === filter.label && !!filter.label);
}

function drawProgress() {
  const unsaved = hasUnsaved() && span("unsaved", " · not saved");
  byId("progress").replaceChildren(span("", `${formatCount(items.filter(verdictOn).length)} reviewed`, unsaved));
  byId("undo").disabled = !undoStack.length;
  byId("view-reviewed").lastChild.textContent = formatCount(countIn("reviewed", passing));
}

function drawHeading(section) {
  const { members, shown, title, note, suggested, actions = [] } = section;
  const names = { accept: suggested ? `Move all to ${suggested}` : "Accept all", keep: "Keep all", relabel: "Relabel…", drop: "Drop all" };
  const buttons = actions.filter(Boolean).map((action) => button(() => judgeSection(section, action), { className: action }, names[action]));
  const judged = tally(members.filter(verdictOn), (item) => actionOf(verdictOn(item)));
  const progress = judged.map(([action, some]) => span(`badge ${action}`, `${formatCount(some.length)} ${JUDGED_NAMES[action]}`));
  const rest = shown.length < members.length && button(() => narrowTo(section), { className: "more" }, `Show all ${formatCount(members.length)}`);
  const similar = section.alike && button(() => showSimilar(members), { className: "more similar" }, "More like these");
  const parts = [element("h2", { title }, title), note && span("hint", note), rest, similar, ...(section.small ? [] : progress), span("verdicts", ...buttons)];
  const heading = element("header", { className: members.every(verdictOn) ? "done" : "" }, ...parts);
  headings.set(section, heading);
  return heading;
}

function drawSection([section, positions]) {
  for (const at of positions) drawn.set(listed[at], drawItem(listed[at]));
  const body = holder(positions.map((at) => drawn.get(listed[at])));
  const kinds = { group: section.title, small: section.small && hasPictures, mixed: section.mixed, "of-one-suggestion": section.suggested };
  const className = Object.keys(kinds).filter((kind) => kinds[kind]).join(" ");
  return element("section", { className }, section.title && drawHeading(section), body);
}

function drawPage() {
  const start = pageStart();
  const positions = listed.slice(start, start + PAGE_SIZE).map((_, at) => start + at);
  drawn.clear();
  headings.clear();
  const sections = [...groupBy(positions, (at) => sectionAt[at])].map(drawSection);
  byId("items").replaceChildren(...(sections.length ? sections : [element("p", { className: "empty" }, "No item is in this list.")]));
  byId("range").textContent = `${formatCount(start + 1)}–${formatCount(start + positions.length)} of ${formatCount(listed.length)}`;
  byId("range").parentNode.hidden = listed.length <= PAGE_SIZE;
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= listed.length;
  drawSelection();
  drawProgress();
}

// Items stay where they are when judged, so that nothing moves under the pointer.
function drawVerdicts() {
  for (const [item, old] of drawn) {
    if (old.shownVerdict === verdictOn(item)) continue;
    drawn.set(item, drawItem(item));
    old.replaceWith(drawn.get(item));
  }
  for (const [section, old] of [...headings]) old.replaceWith(drawHeading(section));
  drawSelection();
  drawProgress();
  if (byId("viewer").open) drawViewer();
}

function drawSelection() {
  for (const [item, shown] of drawn) {
    shown.classList.toggle("current", item === listed[cursor]);
    shown.classList.toggle("selected", selected.has(item));
  }
  byId("selection").hidden = !selected.size;
  byId("selected").textContent = `${formatCount(selected.size)} selected`;
}

function moveCursor(to, scroll = true) {
  if (!listed.length) return;
  const before = pageStart();
  cursor = Math.max(0, Math.min(to, listed.length - 1));
  if (pageStart() === before) drawSelection();
  else drawPage();
  const shown = drawn.get(listed[cursor]);
  if (byId("viewer").open) drawViewer();
  else shown.focus({ preventScroll: true });
  if (scroll) shown.scrollIntoView({ block: "nearest" });
}

function selectThrough(to) {
  for (const item of listed.slice(Math.max(0, Math.min(cursor, to)), Math.max(cursor, to) + 1)) selected.add(item);
}

for (const [view, { name, always }] of Object.entries(VIEWS)) {
  if (!always && !countIn(view, items)) continue;
  byId("views").append(button(() => showView({ view, narrowed: null }), { id: `view-${view}`, value: view }, name, span("count")));
}
byId("class-filter").append(new Option("All classes", ""));
for (const name of givenClasses) byId("class-filter").append(new Option(name, name));
byId("class-filter").onchange = (event) => {
  showView({ label: event.target.value });
  if (!usingKeys) event.target.blur(); // or the next K would pick a class that starts with k
};
byId("search").oninput = (event) => showView({ search: event.target.value });
byId("narrowed").onclick = goBack;
byId("previous").onclick = () => moveCursor(pageStart() - PAGE_SIZE);
byId("next").onclick = () => moveCursor(pageStart() + PAGE_SIZE);

// The same page in another tab has changed verdicts. Each one is an event, so wait for the last.
let reloading;
addEventListener("storage", (event) => {
  if (event.key !== savedKey && !event.key?.startsWith(storagePrefix)) return;
  clearTimeout(reloading);
  reloading = setTimeout(() => {
    writeVerdicts(Infinity);
    loadVerdicts();
    drawVerdicts();
  }, 100);
});
