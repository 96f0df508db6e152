// What can be listed. A view turns the items that pass the filters into sections. A section has
// `members`, and may have a `title`, a `note`, and the `actions` that apply to all its members.
// It is `alike` if more such items can be sought, `small` if it shares a line with others, and
// `whole` if it is never cut short.

const isSuspect = (item) => item.verdict === "mislabelled" || item.verdict === "out-of-scope";
const isOpen = (item) => !pinned.has(item.fingerprint);
const plain = (members) => [{ members }];

// A class that is called 0 or 1 would read as a count.
const inSentence = (label) => (/^[-+]?\d/.test(label) ? `“${label}”` : label);

function whereFiled(members) {
  const labels = tally(members, (item) => item.label).map(([label]) => label).filter(Boolean).map(inSentence);
  return labels.length > 2 ? `${labels.length} classes` : labels.join(" and ");
}

// Reasons read "looks like a car", "like ones you dropped", "unlike its class" or "a chart".
function asClause(reason) {
  if (reason.startsWith("looks ")) return ` that look ${reason.slice("looks ".length)}`;
  if (/^(un)?like /.test(reason)) return ` that are ${reason.replace(" its ", " their ")}`;
  return reason ? `, each ${reason}` : " that look alike";
}

function groupSection(members) {
  const { label, suggested } = members[0];
  const size = formatCount(members.length);
  if (suggested) {
    const title = `${size} ${label ? `under ${inSentence(label)}` : "without a label"} that look like ${inSentence(suggested)}`;
    return { members, title, suggested, actions: ["accept", label && "keep", "relabel", "drop"] };
  }
  const reasons = tally(members, (item) => item.reason);
  const [reason, sharing] = reasons[0];
  const shared = 2 * sharing.length > members.length;
  const title = `${size} under ${whereFiled(members)}${asClause(shared ? reason : "")}`;
  const others = reasons.slice(shared ? 1 : 0, 3).map(([text, some]) => `${text.replace("looks like ", "")} (${some.length})`);
  const note = others.join(" · ");
  return { members, title, note, alike: true, actions: ["drop", "keep", "relabel"] };
}

function groupSections(members, restTitle) {
  const groups = groupBy(members, (item) => item.group);
  const rest = groups.get(0);
  const numbers = [...groups.keys()].filter(Boolean).sort((a, b) => a - b);
  const sections = numbers.map((number) => groupSection(groups.get(number)));
  return rest ? [...sections, { members: rest, title: restTitle(rest.length), actions: ["accept"], whole: true }] : sections;
}

const copySets = groupBy(items.filter((item) => item.copies), (item) => item.copies);

// A set is listed whole if any of its items passes the filters.
function copySections(passing) {
  const sections = [...new Set(passing.map((item) => item.copies))].map((set) => {
    const members = copySets.get(set);
    const mixed = new Set(members.map((item) => item.label).filter(Boolean)).size > 1;
    const title = mixed ? `Under ${whereFiled(members)}` : `${formatCount(members.length)} copies`;
    return { members, title, mixed, small: true };
  });
  return sections.sort((a, b) => b.mixed - a.mixed);
}

function domainSections(passing) {
  const members = groupBy(passing, (item) => item.domain);
  return data.domains.filter(({ id }) => members.has(id)).map(({ id, name, typical }) => {
    const rank = (item) => (typical.includes(item.row) ? typical.indexOf(item.row) : typical.length);
    const ordered = members.get(id).reverse().sort((a, b) => rank(a) - rank(b));
    const note = `${counted(ordered.length, "item")}, ${Math.round((100 * ordered.length) / passing.length)}%`;
    return { members: ordered, title: name[0].toUpperCase() + name.slice(1), note, actions: ["drop", "keep"] };
  });
}

// `has` says which items a view holds. One that holds none has no tab, unless it is `always` there.
const VIEWS = {
  groups: {
    name: "Groups",
    about: "Look-alike suspects. Give a group one verdict. Those that you give to single items stand.",
    has: (item) => isSuspect(item) && isOpen(item),
    sections: (members) => groupSections(members, (count) => `${counted(count, "suspect")} in no group`),
    count: (members) => new Set(members.map((item) => item.group).filter(Boolean)).size,
  },
  suspects: {
    name: "Suspects",
    about: "Worst first, by the chance that the label is right. Click, Shift-click or drag to select.",
    has: isSuspect,
    always: true,
  },
  unlabelled: {
    name: "Unlabelled",
    about: "Items that came without a label, by the suggested one, surest first.",
    has: (item) => item.verdict === "unlabelled",
    sections: (members) => groupSections(members, (count) => `${formatCount(count)} in no group`),
  },
  copies: {
    name: "Copies",
    about: "Exact and near copies, those under different classes first. Export keeps each set on one side of a split.",
    has: (item) => item.copies,
    sections: copySections,
  },
  domains: {
    name: "Domains",
    about: "Items that share a style or a source, whatever their class, the most typical first.",
    has: (item) => data.domains.length > 1 && item.domain >= 0,
    sections: domainSections,
    count: (members) => new Set(members.map((item) => item.domain)).size,
  },
  all: { name: "All", about: "Every item, worst first. Click, Shift-click or drag to select.", has: () => true },
  reviewed: { name: "Reviewed", about: "The items that have your verdict.", has: verdictOn, always: true },
};

const countIn = (view, passing) => {
  const members = passing.filter(VIEWS[view].has);
  return VIEWS[view].count?.(members) ?? members.length;
};
const firstView = ["groups", "suspects", "unlabelled", "all"].find((view) => countIn(view, items));
