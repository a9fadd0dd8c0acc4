// A model that report/form/packed_model.py has packed. A row holds one number for each column: its
// value, its category's code or its seconds since 1970, and NaN where it is missing.

const [LEAF, MISSING_LEFT, MISSING_RIGHT, SUBSET] = [0, 1, 2, 3]; // as in trees/nodes.py
const ROUTE_HEADER = 3;
const EQUAL = 1e-12; // as in scores/decision.py
const FURTHEST = 100; // as in models/fitted/ranges.py

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackModel({ arrays, ...settings }) {
  const unpacked = Object.entries(arrays).map(async ([name, [type, text]]) => [
    name,
    new globalThis[type](await unpack(text).arrayBuffer()),
  ]);
  return { ...settings, trees: Object.fromEntries(await Promise.all(unpacked)) };
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function scaledToOne(numbers) {
  const total = sum(numbers);
  return numbers.map((number) => number / total);
}

const LINKS = {
  mean: (raw, nTrees) => raw.map((total) => total / nTrees),
  sum: (raw) => raw,
  exp: (raw) => raw.map(Math.exp),
  logistic: ([raw]) => scaledToOne([1, Math.exp(Math.min(Math.max(raw, -700), 700))]),
  softmax(raw) {
    const highest = Math.max(...raw);
    return scaledToOne(raw.map((score) => Math.exp(score - highest)));
  },
};

// The value that fills a missing one, and its text. Null if nothing is filled in.
function fillOf(model, row, column) {
  const table = model.fills[column];
  if (!table || !Number.isNaN(row[column])) return null;
  return table.others.find(([value]) => value === row[table.by])?.[1] ?? table.overall;
}

function featuresOf(model, row) {
  return model.features.map(([column, level]) => {
    const value = fillOf(model, row, column)?.[0] ?? row[column];
    return level === null ? value : Number(value === level);
  });
}

function branchOf(kind, threshold, routes, value) {
  if (kind === MISSING_LEFT) return Number(value > threshold);
  if (kind === MISSING_RIGHT) return Number(!(value <= threshold));
  const rank = Number.isNaN(value) ? 0 : value + 1;
  const entry = routes.subarray(threshold);
  if (kind === SUBSET) {
    const bit = Math.min(rank, entry[0]);
    return (entry[1 + (bit >> 5)] >> (bit & 31)) & 1;
  }
  const [, defaultBranch, nListed] = entry;
  const index = entry.subarray(ROUTE_HEADER, ROUTE_HEADER + nListed).indexOf(rank);
  return index < 0 ? defaultBranch : entry[ROUTE_HEADER + nListed + index];
}

// The nodes from one tree's root to the row's leaf.
function pathOf(trees, tree, features) {
  const routes = trees.routes.subarray(trees.starts[3 * tree + 2]);
  let node = trees.starts[3 * tree];
  const path = [node];
  while (trees.kinds[node] !== LEAF) {
    const value = features[trees.features[node]];
    node += trees.offsets[node] + branchOf(trees.kinds[node], trees.thresholds[node], routes, value);
    path.push(node);
  }
  return path;
}

function outputsOf(model, features) {
  const { trees, calibration } = model;
  const nTrees = trees.starts.length / 3 - 1;
  const raw = Array(model.n_outputs).fill(0);
  for (let tree = 0; tree < nTrees; tree++) {
    let index = trees.starts[3 * tree + 1] + trees.offsets[pathOf(trees, tree, features).at(-1)];
    if (trees.labels.length) {
      do raw[trees.labels[index]] += trees.values[index];
      while (!trees.is_last[index++]);
    } else {
      raw[trees.tree_outputs[tree]] += trees.values[index];
    }
  }
  const outputs = LINKS[model.link](raw, nTrees);
  if (!calibration) return outputs;
  const { floor, slope, factors } = calibration;
  return scaledToOne(outputs.map((probability, label) => (probability + floor) ** slope * factors[label]));
}

function decide({ cutoff, gains }, outputs) {
  if (outputs.length === 1) return outputs[0];
  const [positive, bound] = cutoff ?? [];
  if (cutoff) return outputs[positive] >= bound ? positive : 1 - positive;
  let expectedGains = outputs;
  if (gains) {
    const unit = Math.max(...gains.flat().map(Math.abs)) || 1;
    expectedGains = outputs.map((_, label) => sum(outputs.map((probability, actual) => (probability * gains[actual][label]) / unit)));
  }
  const most = Math.max(...expectedGains);
  return expectedGains.findIndex((gain) => gain >= most - EQUAL);
}

function horizonFactor({ terms, last, growth, usual }, row) {
  const times = terms.map(({ column, slope, by_level }) => (by_level.length ? (by_level[row[column]] ?? NaN) : slope * row[column]));
  const distance = sum(times) - last;
  return 1 + growth * Math.min(Math.max(Number.isNaN(distance) ? usual : distance, 0), FURTHEST);
}

function rangeOf(ranges, row, prediction) {
  let scale = ranges.horizon ? horizonFactor(ranges.horizon, row) : 1;
  for (const { column, edges, factors } of ranges.widenings) {
    const value = column === null ? prediction : row[column];
    scale *= Number.isNaN(value) ? factors.at(-1) : factors[edges.filter((edge) => edge < value).length];
  }
  const low = prediction - ranges.below * scale;
  const floor = ranges.stops_at_zero ? Math.min(prediction, 0) : -Infinity;
  return [Math.max(low, floor), prediction + ranges.above * scale];
}

function predict(model, row) {
  const outputs = outputsOf(model, featuresOf(model, row));
  const answer = decide(model, outputs);
  return { outputs, answer, range: model.ranges && rangeOf(model.ranges, row, answer) };
}
