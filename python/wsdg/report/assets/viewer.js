// One item, enlarged, with all that is known of it. It follows the list's cursor.

function facts(item) {
  const copies = (copySets.get(item.copies) ?? []).filter((other) => other !== item).map((other) => other.id);
  const rows = [
    ["Reason", item.reason],
    ["Quality", `${item.percent}%: ${chanceOf(item)}`],
    ["Caption", data.captions[item.row]],
    ["Domain", data.domains.length > 1 && data.domains.find(({ id }) => id === item.domain)?.name],
    ["Copies", copies.slice(0, 8).join(", ") + (copies.length > 8 ? ", …" : "")],
    ...(data.values?.[item.row] ?? []).map((value, at) => [data.header[at], value]),
  ];
  const entry = ([name, value]) => [element("dt", {}, name), element("dd", { dir: "auto" }, value)];
  return element("dl", {}, ...rows.filter(([, value]) => value).flatMap(entry));
}

function drawViewer() {
  const item = listed[cursor];
  const act = (action, name) => button(() => ACTIONS[action]([item]), { className: action }, name);
  const step = (by, ariaLabel, sign) => button(() => moveCursor(cursor + by), { ariaLabel, disabled: !listed[cursor + by] }, sign);
  const name = item.link ? element("a", { href: item.link, target: "_blank" }, item.id) : item.id;
  const about = element(
    "div",
    { className: "details" },
    element("header", {}, element("h2", {}, labelling(item)), badge(item), button(() => byId("viewer").close(), { ariaLabel: "Close" }, "✕")),
    element("p", { className: "hint" }, name),
    facts(item),
    span("verdicts", act("keep", "Keep"), act("relabel", "Relabel…"), act("drop", "Drop")),
    element("footer", {}, step(-1, "Previous", "←"), step(1, "Next", "→"), act("similar", "Show similar")),
  );
  const picture = hasPictures && element("div", { className: "picture" }, image(item, item.link, data.thumbnails[item.row]));
  byId("viewer").replaceChildren(...[picture, about].filter(Boolean));
  byId("viewer").classList.toggle("pictured", hasPictures);
  byId("viewer").focus();
}

function openViewer() {
  byId("viewer").showModal();
  drawViewer();
}

byId("viewer").tabIndex = -1;
