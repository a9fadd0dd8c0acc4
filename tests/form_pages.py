"""A page that has only the "Try a row" form, and ways to use it in a browser."""

from treeport.explain.tree_reader import TreeReader
from treeport.report.form.try_row import form_for
from treeport.report.templating import _environment
from treeport.report.tree.view import tree_view

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">
<style>{% include "frame/page.css" %}{% include "form/try_row.css" %}</style>
<main>{% include "form/try_row.html" %}</main>{% include "form/scripts.html" %}"""
READY = """async () => {
  for (let tries = 0; tries < 500 && !document.querySelector(".try:not([hidden])"); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}"""
SHOWN = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const byField = (read) =>
    Object.fromEntries(all("[data-name]").map((one) => [one.dataset.name, read(one)]));
  return {
    answer: document.querySelector(".try-answer").textContent,
    numbers: all(".try-answer data, .try-range data").map((one) => Number(one.value)),
    probabilities: Object.fromEntries(
      all(".try-classes li").map((one) => [one.firstChild.textContent, Number(one.lastChild.value)])
    ),
    because: all(".try-path li").map((one) => one.textContent).join(" and "),
    invalid: all("[aria-invalid=true]").map((one) => one.dataset.name),
    reasons: all(".try-reasons li").map(
      (one) => [one.firstChild.innerText, Number(one.lastChild.value)]
    ),
    remarks: byField((one) => one.parentElement.lastChild.textContent),
    written: byField((one) => one.parentElement.querySelector(".try-value").textContent),
    doubt: all(".try-doubt:not([hidden])").length > 0,
    lit: all("[aria-current]").map((one) => Number(one.dataset.node)),
    fields: byField((one) => one.value),
  };
}"""
FILL_ROWS = f"""(rows) => rows.map((row) => {{
  for (const field of document.querySelectorAll("input, select")) {{
    const text = row[field.dataset.name];
    const option = [...(field.options ?? [])].find((one) => one.textContent === text);
    field.value = field.options && text ? (option ?? [...field.options].at(-1)).value : text;
  }}
  document.querySelector("form").dispatchEvent(new Event("input"));
  return ({SHOWN})();
}})"""
SETTLED = f"() => new Promise((resolve) => setTimeout(() => resolve(({SHOWN})()), 50))"


def write_page(path, model, dataset, recommended="m"):
    classes, is_tree = list(model.target.levels), model.kind.has_rules
    form = form_for({"m": model}, "m", "m" if is_tree else None, classes, dataset.values)
    trees = {"m": tree_view("m", TreeReader(model), classes)} if is_tree else {}
    values = {"metrics": {"target": model.target.name}, "classes": classes, "trees": trees}
    path.write_text(
        _environment().from_string(PAGE).render(values, form=form, answer={"model": recommended}),
        "utf-8",
    )
    return path


def show(browser, path):
    browser.open(path)
    browser.call(READY)
    return browser.call(SHOWN)


def type_into(browser, name, text):
    browser.call("(name) => document.querySelector(`[data-name=${name}]`).focus()", name)
    browser.call("() => document.activeElement.select()")
    browser.press(*text)
    return browser.call(SETTLED)


def as_typed(rows):
    return rows.astype(str).fillna("").replace(r"\.0$", "", regex=True).to_dict("records")
