// The dialog that asks for the right class. It lists a few matches, however many classes there are.

const PICKER_CHOICES = 10;
const picker = { items: [], given: "", suggested: "", known: new Set(), choices: [], at: 0 };

function pickClass(some) {
  const commonest = (key) => tally(some, key)[0][0];
  const named = items.map((item) => newLabelOf(verdictOn(item))).filter(Boolean);
  picker.items = some;
  picker.given = commonest((item) => item.label);
  picker.suggested = commonest((item) => item.suggested);
  picker.known = new Set([...data.classes, ...named]);
  byId("picker-search").value = "";
  findChoices();
  byId("picker").showModal();
}

function findChoices() {
  const typed = byId("picker-search").value.trim().normalize("NFC");
  const wanted = typed.toLowerCase();
  const tests = [
    (name) => name === (typed || picker.suggested),
    (name) => name.toLowerCase() === wanted,
    (name) => name.toLowerCase().startsWith(wanted),
    (name) => name.toLowerCase().includes(wanted),
  ];
  const matches = new Set(tests.flatMap((test) => [...picker.known].filter(test)));
  picker.choices = [...matches].slice(0, PICKER_CHOICES);
  picker.at = 0;
  const hidden = matches.size - picker.choices.length;
  byId("picker-rest").textContent = hidden ? `${formatCount(hidden)} more: type to find them.` : "";
  if (typed && !picker.choices.some(tests[1])) picker.choices.push(typed);
  drawChoices();
}

function noteOn(name) {
  if (!picker.known.has(name)) return "new class";
  return name === picker.given ? "given" : name === picker.suggested && "suggested";
}

function drawChoices() {
  const choice = (name, at) =>
    button(() => choose(name), { ariaPressed: String(at === picker.at) }, span("name", name), span("hint", noteOn(name)));
  byId("picker-choices").replaceChildren(...picker.choices.map(choice));
}

function choose(name) {
  byId("picker").close();
  judge(picker.items, (item) => relabelled(item, name));
}

byId("picker-search").oninput = findChoices;
byId("picker-search").onkeydown = (event) => {
  if (event.isComposing || !picker.choices.length) return;
  const step = { ArrowDown: 1, ArrowUp: picker.choices.length - 1 }[event.key];
  if (step !== undefined) {
    picker.at = (picker.at + step) % picker.choices.length;
    drawChoices();
  } else if (event.key === "Enter") choose(picker.choices[picker.at]);
  else return;
  event.preventDefault();
};
