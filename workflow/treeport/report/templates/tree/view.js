// Adds to a tree's list, which folds and opens without it: two buttons, and a highlighted path.

class TreeView {
  constructor(container) {
    this.container = container;
    this.highlighted = [];
    this.openedForPath = [];
    for (const button of container.querySelectorAll("button[data-open]")) {
      button.parentElement.hidden = false;
      button.addEventListener("click", () => this.openAll(button.dataset.open === "all"));
    }
  }

  openAll(isOpen) {
    this.openedForPath = [];
    for (const branch of this.container.querySelectorAll("li li > details")) branch.open = isOpen;
  }

  // Opens the way to the path's leaf, and folds again what the last path opened.
  highlight(path) {
    const items = path.map((node) => this.container.querySelector(`[data-node="${node}"]`)).filter(Boolean);
    if (items.at(-1) === this.highlighted.at(-1)) return;
    for (const item of this.highlighted) item.removeAttribute("aria-current");
    for (const item of items) item.setAttribute("aria-current", "true");
    for (const branch of this.openedForPath) branch.open = false;
    this.openedForPath = items.map((item) => item.querySelector(":scope > details:not([open])")).filter(Boolean);
    for (const branch of this.openedForPath) branch.open = true;
    this.highlighted = items;
  }
}

const treeViews = new Map([...document.querySelectorAll(".tree-view")].map((view) => [view.dataset.model, new TreeView(view)]));
