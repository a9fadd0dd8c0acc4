# One tree on the Titanic: unpruned, and pruned in each of the three ways.
data: data/titanic.csv
target: Survived
id: PassengerId
labels: {0: Unsurvived, 1: Survived}
results: results/pruning
clean: {categorical: [Pclass]}
search: {metric: accuracy}
models:
  unpruned: {kind: cart}
  pre: {kind: cart, params: {pruning: pre}}
  post: {kind: cart, params: {pruning: post}}
  cost_complexity: {kind: cart, params: {pruning: cost_complexity, one_standard_error: true}}
checks:
  at_least:
    unpruned.train.accuracy: 0.97
    pre.cv.accuracy: 0.77
    post.cv.accuracy: 0.77
    cost_complexity.cv.accuracy: 0.77
