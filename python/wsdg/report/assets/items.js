// How items are made: tiles for pictures, table rows for features.

const VERDICT_NAMES = { ok: "looks right", mislabelled: "mislabelled", "out-of-scope": "out of scope", unlabelled: "unlabelled" };
const JUDGED_NAMES = { keep: "kept", relabel: "relabelled", drop: "dropped" };

// Outlines on a square of 16.
const ICONS = {
  keep: "M3 8.5l3.5 3.5 6.5-8",
  drop: "M4 4l8 8M12 4l-8 8",
  relabel: "M2.5 8h10.5M9 4l4 4-4 4",
  view: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5l-4 4M2.5 13.5l4-4",
  similar: "M2.5 6c2-3 3.5 0 5.5 0s3.5 0 5.5-1.5M2.5 11.5c2-3 3.5 0 5.5 0s3.5 0 5.5-1.5",
  acceptAbove: "M3 13.5h10M8 11v-8.5M4.5 6l3.5-3.5 3.5 3.5",
};
const TOOLS = {
  keep: "Keep (K)",
  relabel: "Relabel (R)",
  drop: "Drop (D)",
  view: "Enlarge (Enter)",
  similar: "Show similar (F)",
  acceptAbove: "Accept everything down to here (Shift+A)",
};
for (const [name, path] of Object.entries(ICONS)) {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke="black" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"><path d="${path}"/></svg>`;
  document.documentElement.style.setProperty(`--${name}-icon`, `url("data:image/svg+xml,${encodeURIComponent(svg)}")`);
}

// Tries each address in turn.
function image(item, ...addresses) {
  const [src, ...rest] = addresses.filter(Boolean);
  if (!src) return span("hint", "No preview");
  const made = element("img", { alt: item.id, loading: "lazy", draggable: false, src });
  made.onerror = () => made.replaceWith(image(item, ...rest));
  return made;
}

const betterLabel = (item) => (verdictOn(item) ? newLabelOf(verdictOn(item)) : item.suggested);
const givenLabel = (item) => element(["", "keep"].includes(verdictOn(item)) ? "span" : "s", { className: "name" }, item.label);

function labelling(item) {
  const better = betterLabel(item);
  return span("labelling", givenLabel(item), better && " → ", better && element("b", {}, better));
}

function badge(item) {
  const action = actionOf(verdictOn(item));
  return action ? span(`badge ${action}`, JUDGED_NAMES[action]) : span(`badge ${item.verdict}`, VERDICT_NAMES[item.verdict]);
}

const chanceOf = (item) => `the chance that the ${item.label ? "given" : "suggested"} label is right`;
const quality = (item) => element("span", { className: `quality ${item.verdict}`, title: chanceOf(item) }, `${item.percent}%`);

function caption(item) {
  const text = data.captions[item.row];
  return text && element("div", { className: "caption", title: text, dir: "auto" }, text);
}

// Buttons name their action in `data-do`, which pointer.js carries out.
function actionButton(action, properties, ...children) {
  const made = element("button", { type: "button", ...properties }, ...children);
  made.dataset.do = action;
  return made;
}

function tools(item) {
  const current = actionOf(verdictOn(item));
  const tool = ([action, title]) =>
    actionButton(action, { title, ariaLabel: title, ariaPressed: action in JUDGED_NAMES ? String(action === current) : null, tabIndex: -1 });
  return element("div", { className: "tools" }, ...Object.entries(TOOLS).map(tool));
}

const idOf = (item) => element("div", { className: "id", title: item.id }, item.id);

function tile(item) {
  const about = [item.id, item.suggested && `suggested: ${item.suggested}`, item.reason, data.captions[item.row]];
  // Only so many thumbnails are embedded. The rest are read from the original files.
  const shown = image(item, data.thumbnails[item.row] || item.link);
  const better = betterLabel(item) && span("better name", `→ ${betterLabel(item)}`);
  const picture = element("div", { className: "picture" }, shown, better, tools(item));
  const text = element("div", { className: "text" }, givenLabel(item), quality(item));
  return element("article", { title: about.filter(Boolean).join("\n") }, picture, text);
}

const cell = (className, ...children) => element("td", { className }, ...children);

function tableRow(item) {
  const values = data.header.map((_, at) => data.values[item.row]?.[at] ?? "…");
  return element(
    "tr",
    {},
    cell("choices", tools(item)),
    cell("", idOf(item)),
    cell("about", labelling(item), caption(item)),
    cell("", badge(item), " ", quality(item), element("div", { className: "reason" }, !item.suggested && item.reason)),
    ...values.map((value) => element("td", { className: "value", title: value }, value)),
  );
}

function drawItem(item) {
  const made = hasPictures ? tile(item) : tableRow(item);
  made.className = `item ${actionOf(verdictOn(item))}`;
  made.tabIndex = -1;
  made.shownVerdict = verdictOn(item);
  made.dataset.id = item.id;
  return made;
}

function holder(made) {
  if (hasPictures) return element("div", { className: "tiles" }, ...made);
  const heading = (className) => (name) => element("th", { className, title: name }, name);
  const header = [...["", "id", "label", "verdict"].map(heading("")), ...data.header.map(heading("value"))];
  const head = element("thead", {}, element("tr", {}, ...header));
  return element("div", { className: "scroller" }, element("table", {}, head, element("tbody", {}, ...made)));
}
