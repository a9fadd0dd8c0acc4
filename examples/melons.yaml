# The 17 melons of the textbook. root_splits.csv shows how each tree chose its first split.
# A run sets test rows aside, so its figures differ from those on all 17; docs/python.md has those.
data: examples/melons.csv
target: quality
id: id
results: results/melons
models:
  id3: {kind: id3}
  c45: {kind: c45}
  gini: {kind: id3, params: {criterion: gini}}
checks:
  at_least: {train.accuracy: 1}
