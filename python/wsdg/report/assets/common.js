// The scripts are joined into one module, in the order that the template gives.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const hasPictures = "thumbnails" in data;
const formatCount = (count) => count.toLocaleString("en");

const items = data.items.row.map((row, at) => ({
  row,
  id: data.items.id[at],
  fingerprint: data.items.fingerprint[at],
  label: data.classes[data.items.label[at]] ?? "",
  suggested: data.classes[data.items.suggested[at]] ?? "",
  reason: data.reasons[data.items.reason[at]],
  group: data.items.group[at], // 0 for none
  copies: data.items.copies[at], // a number shared by a set of copies, or 0
  verdict: data.verdicts[data.items.verdict[at]],
  percent: data.items.percent[at],
  domain: data.items.domain[at],
  link: data.links?.[at],
  review: "",
}));

const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

function groupBy(some, key) {
  const groups = new Map();
  for (const item of some) {
    const value = key(item);
    if (groups.has(value)) groups.get(value).push(item);
    else groups.set(value, [item]);
  }
  return groups;
}

// The distinct values of `key`, each with its items, the commonest first.
const tally = (some, key) => [...groupBy(some, key)].sort((a, b) => b[1].length - a[1].length);

// Every element is made here. Strings become text nodes, so a user's text is never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);
const button = (onclick, properties, ...children) =>
  element("button", { type: "button", onclick, ...properties }, ...children);

// Draws the start of a long list, and more of it on request.
function showList(container, entries, draw, step) {
  let shown = 0;
  const more = button(extend, { className: "more" });
  function extend() {
    more.before(...entries.slice(shown, (shown += step)).map(draw));
    more.textContent = `Show more (${formatCount(entries.length - shown)} left)`;
    if (shown >= entries.length) more.remove();
    step = Math.max(step, 50);
  }
  container.append(more);
  extend();
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("click", (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const inside = event.x >= left && event.x <= right && event.y >= top && event.y <= bottom;
    if (event.target === dialog && !inside) dialog.close();
  });
}
