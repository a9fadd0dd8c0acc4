// The lines of a scorecard that a row meets, as report/form/points.py describes them.

function valueText(model, fields, row, column) {
  const field = fields.find((one) => one.column === column);
  const filledWith = fillOf(model, row, column);
  return `${field.name} is ${filledWith ? `missing (filled with ${filledWith[1]})` : field.text(row[column])}`;
}

// The base, each term's points for one output, and their total or product.
function pointItems({ base, terms, multiplies, decimals }, model, fields, row, output, digits) {
  const features = featuresOf(model, row);
  const met = terms.map(({ columns, lines }, term) => {
    const path = pathOf(model.trees, (term + 1) * model.n_outputs, features);
    return [columns.map((column) => valueText(model, fields, row, column)).join(" and "), lines[path.at(-1) - path[0]][output]];
  });
  const points = [["Base", base[output]], ...met];
  const total = points.reduce((soFar, [, [value]]) => (multiplies ? soFar * value : soFar + value), Number(multiplies));
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" };
  const written = multiplies ? numberData(total, digits).textContent : total.toLocaleString("en", options).replace("-", "−");
  points.push([multiplies ? "Product" : "Total", [total, written]]);
  return points.map(([words, [value, text]]) => reasonItem(words, element("data", text, { value })));
}
