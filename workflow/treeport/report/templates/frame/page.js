// Sorts and shortens tables, marks those that scroll, moves the slider, unfolds sections for print, and prints a scorecard alone.
// The page can be read without it.

function compareCells(first, second, direction) {
  if (first.dataset.key === undefined) {
    return direction * first.textContent.localeCompare(second.textContent);
  }
  const [a, b] = [first, second].map((cell) => Number(cell.dataset.key));
  // A cell without a number comes last, whichever way the column is sorted.
  return Number.isNaN(a) - Number.isNaN(b) || direction * (a - b);
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const was = heading.getAttribute("aria-sort");
      const rises = was ? was === "descending" : heading.matches(".text");
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
      const compare = (a, b) => compareCells(a.cells[column], b.cells[column], rises ? 1 : -1);
      body.append(...[...body.rows].sort(compare));
    });
  });
}

function shorten(table) {
  const count = table.tBodies[0].rows.length;
  if (count <= 12) return;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "more" });
  function toggle() {
    const isShort = table.classList.toggle("short");
    button.textContent = isShort ? `Show all ${count} rows` : "Show only the first 8 rows";
    button.setAttribute("aria-expanded", !isShort);
  }
  button.addEventListener("click", toggle);
  table.parentElement.after(button);
  toggle();
}

function hintAtScrolling(box) {
  const check = () => box.classList.toggle("overflows", box.scrollWidth > box.clientWidth);
  // The hint changes the box's height, which an observer may not do while it is being told of one.
  const observer = new ResizeObserver(() => requestAnimationFrame(check));
  for (const element of [box, box.firstElementChild]) observer.observe(element);
}

function connectSlider(slider) {
  const stops = JSON.parse(slider.querySelector("script").textContent);
  const [input, dot] = [slider.querySelector("input"), slider.querySelector(".dot")];
  function show() {
    const [x, y, sentence, numbers] = stops[input.value];
    Object.assign(dot.style, { left: `${x}%`, bottom: `${y}%` });
    slider.querySelector(".sentence").textContent = sentence;
    slider.querySelectorAll(".numbers dd").forEach((cell, index) => (cell.textContent = numbers[index]));
    input.setAttribute("aria-valuetext", sentence);
  }
  input.addEventListener("input", show);
  slider.querySelector("button").addEventListener("click", () => {
    input.value = input.defaultValue;
    show();
  });
  slider.querySelector(".control").hidden = false;
  show();
}

function offerToPrint(card) {
  const button = card.querySelector("button");
  button.addEventListener("click", () => {
    card.classList.add("printed-alone");
    addEventListener("afterprint", () => card.classList.remove("printed-alone"), { once: true });
    print();
  });
  button.hidden = false;
}

document.querySelectorAll(".scorecard").forEach(offerToPrint);
document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".rules table").forEach(shorten);
document.querySelectorAll(".scroll").forEach(hintAtScrolling);
document.querySelectorAll(".slider").forEach(connectSlider);

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(":is(.chapter, .chapter > details, .cautions > details, .try-more):not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
