# A number as the target: what did a Titanic ticket cost?
data: data/titanic.csv
target: Fare
id: PassengerId
results: results/regression
clean: {drop: [Survived], categorical: [Pclass]}
split: {group: Ticket}  # people on the same ticket have the same fare
search: {metric: mae}
models:
  cart: {kind: cart, params: {pruning: cost_complexity, min_samples_leaf: 4}}
  forest: {kind: forest, params: {min_samples_leaf: 3}}
checks:
  at_least: {cv.r2: 0.2}
  at_most: {cv.mae: 20}
