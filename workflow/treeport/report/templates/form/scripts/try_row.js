// "Try a row": shows the model's answer for the fields, its reasons, and the row's path through the tree.

const MOST_CLASSES = 5;

function element(tag, content, properties = {}) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...[content].flat());
  return created;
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
function stepText({ text, treated_like, least, most, covers_missing, category_suffix }, field, value, filledWith) {
  if (filledWith) return `${field.name} is missing (filled with ${filledWith[1]})`;
  const holds = Number.isNaN(value) ? covers_missing : least <= value && value <= most;
  const fact = `${field.name} is ${field.text(value)}`;
  if (!holds) return `${fact} (treated like ${treated_like})`;
  return category_suffix === null ? text : fact + (Number.isNaN(value) ? "" : category_suffix);
}

function pathItems(tree, path, steps, fields, row) {
  const worded = path.filter((node) => node in steps).map((node) => steps[node]);
  // A later step on a column says all that an earlier one did.
  const lastOnColumn = new Map(worded.map((statement) => [statement.column, statement]));
  const texts = [...lastOnColumn].map(([column, statement]) =>
    stepText(statement, fields.find((field) => field.column === column), row[column], fillOf(tree, row, column)));
  if (worded.length < path.length - 1) texts.push("and further steps, which rules.txt lists");
  return texts.map((text) => element("li", text));
}

const reasonItem = (words, figure) => element("li", [element("span", words), figure]);

function signed(value, unsigned) {
  if (Math.abs(value) < EQUAL) return element("data", "no change", { value });
  return element("data", `${value < 0 ? "−" : "+"}${unsigned(Math.abs(value))}`, { value });
}

// How a probability or a predicted number is written, and a change in it.
function formatsFor({ classes, digits }, answer) {
  if (classes.length) {
    const points = (change) => `${change < 0.0005 ? "<0.1" : (100 * change).toFixed(1)} points`;
    return { level: (value) => element("data", percent(value), { value }), change: (value) => signed(value, points) };
  }
  const decimals = Math.min(Math.max(digits - 1 - Math.floor(Math.log10(Math.abs(answer) || 1)), 0), 20);
  const amount = (change) => change.toLocaleString("en", { maximumFractionDigits: decimals });
  return { level: (value) => numberData(value, digits), change: (value) => signed(value, amount) };
}

async function setUpForm(form) {
  const script = JSON.parse(form.querySelector("script").textContent);
  const { classes, digits, positive } = script;
  const fields = script.fields.map((description) => new Field(description));
  const asked = fields.filter((field) => !field.is_computed);
  const part = (name) => form.parentElement.querySelector(`.try-${name}`);
  const model = await unpackModel(script.model);
  const tree = script.guide ? await unpackModel(script.guide) : model;
  const steps = script.steps && (await unpack(script.steps).json());
  const instructions = await unpack(script.instructions).json();
  const view = treeViews.get(form.dataset.guide);
  const answerOf = ({ answer }) => (classes.length ? classes[answer] : numberData(answer, digits));

  function rowOf(valueOf) {
    const row = [];
    for (const field of asked) row[field.column] = valueOf(field);
    return withDerived(instructions, row);
  }
  const typical = rowOf((field) => field.read(field.start).value);

  function showAnswer(prediction) {
    part("answer").replaceChildren(answerOf(prediction));
    part("classes")?.replaceChildren(...probabilityItems(prediction, classes));
    part("range")?.replaceChildren(numberData(prediction.range[0], digits), " to ", numberData(prediction.range[1], digits));
  }

  function warnIfFarOut(row) {
    const names = fields.filter((field) => field.isFarOut(row[field.column])).map((field) => field.name);
    part("doubt").hidden = !names.length;
    part("doubt").textContent = `This answer may be far off: the model has seen few or no rows with such values of ${names.join(", ")}.`;
  }

  function showReasons(row, { answer, outputs }) {
    const changed = asked.filter(({ column }) => !Object.is(row[column], typical[column]));
    const output = classes.length ? (positive ?? answer) : 0;
    const outputWith = (some) => predict(model, rowOf((field) => (some.includes(field) ? row : typical)[field.column])).outputs[output];
    const { level, change } = formatsFor(script, answer);
    const subject = classes.length ? `the probability of ${classes[output]}` : "the prediction";
    if (!changed.length) {
      part("why").textContent = `This is the typical row. Change a field to see how far it moves ${subject}.`;
      return part("reasons").replaceChildren();
    }
    const items = largestEffects(changed, outputWith).map(({ fields: [field, ...others], effect }) => {
      if (others.length) return reasonItem(`${others.length + 1} other fields`, change(effect));
      const [now, was] = [row, typical].map((values) => field.text(values[field.column]));
      return reasonItem([`${field.name} is ${now}`, element("small", `instead of ${was}`)], change(effect));
    });
    part("why").textContent = `What moves ${subject}:`;
    part("reasons").replaceChildren(reasonItem("The typical row", level(outputWith([]))), ...items, reasonItem("This row", level(outputs[output])));
  }

  function showPoints(row, { answer }) {
    const output = classes.length > 2 ? answer : 0;
    part("why").textContent = script.points.titles[output];
    part("reasons").replaceChildren(...pointItems(script.points, model, fields, row, output, digits));
  }

  function update() {
    const row = rowOf((field) => field.read().value);
    for (const field of fields) field.show(row[field.column]);
    const faulty = asked.filter((field) => field.read().fault);
    part("result").classList.toggle("faulty", faulty.length > 0);
    part("guide")?.toggleAttribute("hidden", faulty.length > 0);
    if (faulty.length) {
      part("answer").replaceChildren(`Check ${faulty.map((field) => field.name).join(", ")}`);
      return view?.highlight([]);
    }
    const prediction = predict(model, row);
    showAnswer(prediction);
    warnIfFarOut(row);
    const path = pathOf(tree.trees, 0, featuresOf(tree, row));
    if (steps) part("path").replaceChildren(...pathItems(tree, path, steps, fields, row));
    else if (fields.length) (script.points ? showPoints : showReasons)(row, prediction);
    part("guide")?.querySelector("b").replaceChildren(answerOf(predict(tree, row)));
    view?.highlight(path);
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A reset, and the browser's Back, refill the fields after their event.
  form.addEventListener("reset", () => setTimeout(update));
  addEventListener("pageshow", () => setTimeout(update));
  update();
  form.hidden = false;
}

for (const form of document.querySelectorAll("form.try")) setUpForm(form);
