# CART, ID3 and C4.5 on the Titanic, with no encoding of categories or filling of missing values.
data: data/titanic.csv
target: Survived
id: PassengerId
labels: {0: Unsurvived, 1: Survived}
results: results/algorithms
clean: {categorical: [Pclass]}
models:
  cart: {kind: cart, grid: &sizes {max_depth: [2, 3, 4, 5], min_samples_leaf: [1, 5, 15]}}
  id3: {kind: id3, grid: *sizes}
  c45: {kind: c45, grid: *sizes}
checks:
  at_least: {cv.auc: 0.8, test.accuracy: 0.75}
