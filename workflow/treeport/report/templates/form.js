"use strict";

// A field as the model sees it: a number, a category's code, seconds since 1970, or null for a gap.
function valueOf(field) {
  if (field.value === "") return null;
  const isDate = field.type.startsWith("date");
  return isDate ? field.valueAsNumber / 1000 : Number(field.value);
}

function filled(row, fills) {
  const result = { ...row };
  for (const fill of fills) {
    if (row[fill.column] !== null) continue;
    const group = fill.groups.indexOf(row[fill.by]);
    result[fill.column] = group < 0 ? fill.overall : fill.values[group];
  }
  return result;
}

function pathOf(row, nodes) {
  const path = [0];
  for (let node = nodes[0]; "column" in node; node = nodes[path.at(-1)]) {
    const value = row[node.column];
    let branch = node.gap;
    if (value !== null) {
      branch = "threshold" in node ? Number(value > node.threshold) : (node.others[value] ?? node.usual);
    }
    path.push(node.child + branch);
  }
  return path;
}

function setUpForm(tree, form) {
  const { nodes, fills } = JSON.parse(form.querySelector("script").textContent);
  const fields = [...form.querySelectorAll("[data-column]")];

  function update() {
    const row = Object.fromEntries(fields.map((field) => [field.dataset.column, valueOf(field)]));
    const path = pathOf(filled(row, fills), nodes);
    const steps = path.slice(1).map((node, depth) => {
      const item = document.createElement("li");
      const column = nodes[path[depth]].column;
      const how = fills.some((fill) => fill.column === column) ? " (filled in)" : " (left empty)";
      item.textContent = nodes[node].step + (row[column] === null ? how : "");
      return item;
    });
    form.querySelector(".path").replaceChildren(...steps);
    form.querySelector("output").textContent = nodes[path.at(-1)].answer;
    form.querySelector(".detail").textContent = `(${nodes[path.at(-1)].detail})`;
    for (const shape of tree.querySelectorAll("[data-node]")) {
      shape.classList.toggle("on", path.includes(Number(shape.dataset.node)));
    }
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
}

for (const tree of document.querySelectorAll(".tree")) {
  const [whole, folded] = tree.querySelectorAll(".picture");
  const fold = tree.querySelector(".fold input");
  fold?.addEventListener("change", () => {
    whole.hidden = fold.checked;
    folded.hidden = !fold.checked;
  });
  const form = tree.querySelector("form");
  if (form) setUpForm(tree, form);
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
