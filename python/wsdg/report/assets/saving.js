// The review file, and the warning when verdicts are in no file yet.

const givenClasses = new Set(data.given.map(([name]) => name));

function reviewCsv() {
  const fragile = new RegExp(data.fragile);
  const beforeFormula = new RegExp(data.beforeFormula, "g");
  const cell = (text) =>
    `"${fragile.test(text) ? "'" : ""}${text.replace(beforeFormula, "$&'").replaceAll('"', '""')}"`;
  const lines = items.filter(verdictOn).map((item) => {
    const label = newLabelOf(verdictOn(item));
    const isNew = label && !givenClasses.has(label) ? "yes" : "";
    return [item.id, item.label, actionOf(verdictOn(item)), label, item.fingerprint, isNew].map(cell).join(",");
  });
  return ["\ufeffid,label,review,new_label,fingerprint,new_class", ...lines, ""].join("\r\n");
}

// A checksum of the verdicts that differ from the fit's. It is 0 if none does, whatever their order.
function checksum() {
  let sum = 0;
  for (const { fingerprint, review } of items) {
    if (review === pinnedVerdict(fingerprint)) continue;
    const text = fingerprint + review;
    let hash = 0x811c9dc5; // FNV-1a
    for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
    sum += (hash >>> 0) + 1;
  }
  return sum;
}

const savedKey = `wsdg-saved:${data.storageKey}`;
let savedChecksum = 0;

function hasUnsaved() {
  const stored = Number(withStorage((storage) => storage.getItem(savedKey)));
  return ![0, savedChecksum, stored].includes(checksum());
}

function saveVerdicts() {
  const href = URL.createObjectURL(new Blob([reviewCsv()], { type: "text/csv" }));
  element("a", { href, download: `${data.name}-review.csv` }).click();
  savedChecksum = checksum();
  withStorage((storage) => storage.setItem(savedKey, savedChecksum));
  drawProgress();
  byId("saved").hidden = false;
  setTimeout(() => (byId("saved").hidden = true), 10000);
}

byId("save").onclick = saveVerdicts;
addEventListener("beforeunload", (event) => {
  if (hasUnsaved()) event.preventDefault();
});
