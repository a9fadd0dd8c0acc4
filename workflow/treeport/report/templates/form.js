// "Try a row": shows the model's answer for the fields, and the row's path through the tree.

const MOST_CLASSES = 5;

function element(tag, content, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

// Never 0% or 100% unless it is exactly that.
function percent(proportion) {
  if (proportion > 0 && proportion < 0.0005) return "<0.1%";
  if (proportion > 0.9995 && proportion < 1 - EQUAL) return ">99.9%";
  return `${Number((100 * proportion).toFixed(1))}%`;
}

function numberData(value, digits) {
  const options = Math.abs(value) >= 10 ** (digits - 1) ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return element("data", value.toLocaleString("en", options), { value });
}

// Of the most probable classes. The predicted one is always among them.
function probabilityItems({ outputs, answer }, classes) {
  const ranked = [...outputs.keys()].sort((a, b) => outputs[b] - outputs[a]);
  const shown = ranked.filter((label, rank) => rank < MOST_CLASSES || label === answer);
  if (classes.length === 2) shown.sort();
  return shown.map((label) => {
    const bar = element("span", [], { className: "bar" });
    bar.style.setProperty("--strength", outputs[label]);
    const figure = element("data", percent(outputs[label]), { value: outputs[label] });
    return element("li", [element("span", classes[label]), bar, figure], { className: label === answer ? "chosen" : "" });
  });
}

// The step's condition if that is true of the row and shows its category, and otherwise the row's own value.
function stepText({ text, like, least, most, of_missing, after_own }, field, filledWith) {
  const { value, name } = field;
  if (filledWith) return `${name} is missing (filled with ${filledWith.text})`;
  const holds = Number.isNaN(value) ? of_missing : least <= value && value <= most;
  const own = `${name} is ${field.text}`;
  if (!holds) return `${own} (treated like ${like})`;
  return after_own === null ? text : own + (Number.isNaN(value) ? "" : after_own);
}

async function setUpForm(form) {
  const script = JSON.parse(form.querySelector("script").textContent);
  const { classes, digits, guide } = script;
  const fields = new Map([...form.querySelectorAll("[data-column]")].map((one) => [Number(one.dataset.column), new Field(one)]));
  const part = (name) => form.querySelector(`.try-${name}`);
  const model = await unpackModel(script.model);
  const tree = guide?.model ? await unpackModel(guide.model) : model;
  const steps = guide && (await unpack(guide.steps).json());
  const view = treeViews.get(form.dataset.guide);
  const answerOf = ({ answer }) => (classes.length ? classes[answer] : numberData(answer, digits));

  function showAnswer(row) {
    const found = predict(model, row);
    part("answer").replaceChildren(answerOf(found));
    part("classes")?.replaceChildren(...probabilityItems(found, classes));
    part("range")?.replaceChildren(numberData(found.range[0], digits), " to ", numberData(found.range[1], digits));
  }

  function showPath(row) {
    const path = pathOf(tree.trees, 0, featuresOf(tree, row));
    const worded = path.filter((node) => node in steps).map((node) => steps[node]);
    // A later step on a column says all that an earlier one did.
    const lastOnColumn = new Map(worded.map(({ column, statement }) => [column, statement]));
    const texts = [...lastOnColumn].map(([column, one]) => stepText(one, fields.get(column), standIn(tree, row, column)));
    if (worded.length < path.length - 1) texts.push("and further steps, which rules.txt lists");
    part("path").replaceChildren(...texts.map((text) => element("li", text)));
    part("tree-answer")?.replaceChildren(answerOf(predict(tree, row)));
    return path;
  }

  function update() {
    const faulty = [...fields.values()].filter((field) => !field.check());
    part("result").classList.toggle("faulty", faulty.length > 0);
    if (faulty.length) {
      part("answer").replaceChildren(`Check ${faulty.map((field) => field.name).join(", ")}`);
      view?.light([]);
      return;
    }
    const row = [];
    for (const [column, field] of fields) row[column] = field.value;
    showAnswer(row);
    const path = guide ? showPath(row) : [];
    view?.light(path);
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // These change a field after the event, or drop a key, and fire no input event.
  for (const type of ["reset", "beforeinput", "keyup"]) form.addEventListener(type, () => setTimeout(update));
  addEventListener("pageshow", () => setTimeout(update)); // Back refills the fields
  update();
  form.hidden = false;
}

for (const form of document.querySelectorAll("form.try")) setUpForm(form);
