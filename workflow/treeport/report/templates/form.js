"use strict";

// A field as the model sees it: a number, a category's code, seconds since 1970, or null if it is empty.
function valueOf(field) {
  if (field.value === "") return null;
  const isDate = field.type.startsWith("date");
  return isDate ? field.valueAsNumber / 1000 : Number(field.value);
}

function lookUp({ column, usual, others }, row) {
  return others.find(([value]) => value === row[column])?.[1] ?? usual;
}

function branchOf(node, row) {
  if (row[node.column] === null) return lookUp(node.if_missing, row);
  return node.by_category ? lookUp(node.by_category, row) : Number(row[node.column] > node.threshold);
}

function pathOf(row, nodes) {
  const path = [0];
  for (let node = nodes[0]; "child" in node; node = nodes[path.at(-1)]) {
    path.push(node.child + branchOf(node, row));
  }
  return path;
}

function setUpForm(tree, form) {
  const nodes = JSON.parse(form.querySelector("script").textContent);
  const fields = [...form.querySelectorAll("[data-column]")];

  function update() {
    const row = Object.fromEntries(fields.map((field) => [field.dataset.column, valueOf(field)]));
    const path = pathOf(row, nodes);
    const steps = path.slice(1).map((node, depth) => {
      const item = document.createElement("li");
      const { column, is_filled } = nodes[path[depth]];
      const how = is_filled ? " (filled in)" : " (left empty)";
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
