// The side panel: totals, classes, confused classes and skipped files. A click lists the items.

function rankedRow(show, name, figure, share) {
  const fill = span("fill");
  fill.style.width = `${100 * share}%`;
  return button(show, { title: name }, span("name", name), span("figure", figure), share !== undefined && span("track", fill));
}

function drawTotals() {
  const byVerdict = groupBy(items, (item) => item.verdict);
  for (const [verdict, name] of Object.entries({ ...VERDICT_NAMES, ok: "look right" })) {
    const members = byVerdict.get(verdict);
    if (!members) continue;
    const show = () => narrowTo({ members, title: `${formatCount(members.length)} ${name}` }, UNFILTERED);
    byId("totals").append(Object.assign(rankedRow(show, name, formatCount(members.length)), { className: verdict }));
  }
}

function drawNoise() {
  const draw = ([label, size, noise]) => {
    const show = () => showView({ label: label === filter.label ? "" : label, narrowed: null });
    return rankedRow(show, label, `${formatCount(size)} · ${Math.round(100 * noise)}%`, noise);
  };
  showList(byId("noise"), [...data.given].sort((a, b) => b[2] - a[2]), draw, 12);
}

function drawConfusions() {
  const confused = items.filter((item) => item.verdict === "mislabelled" && item.suggested);
  const ranked = tally(confused, (item) => `${item.label}\0${item.suggested}`).map(([, members]) => members);
  const draw = (members) => {
    const name = `${members[0].label} → ${members[0].suggested}`;
    return rankedRow(() => narrowTo(groupSection(members), UNFILTERED), name, formatCount(members.length));
  };
  showList(byId("confusions"), ranked, draw, 6);
  byId("confusions").parentNode.hidden = !ranked.length;
}

drawTotals();
drawNoise();
drawConfusions();
if (data.skipped.length) {
  const draw = ([id, reason]) => element("div", { className: "skip" }, element("code", {}, id), span("hint", reason));
  showList(byId("skipped"), data.skipped, draw, 5);
}
