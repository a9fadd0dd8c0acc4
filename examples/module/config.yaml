# This workflow's own keys.
passengers: ../../data/titanic.csv
port: S

# One section for each use of treeport, with the keys of docs/config.md.
survival:
  data: results/passengers.csv
  target: Survived
  results: results/survival
  cv: {folds: 3, repeats: 1}
  models:
    stump: {kind: cart, params: {max_depth: 1}}
    forest: {kind: forest, params: {n_estimators: 30}}

fare:
  data: results/passengers.csv
  target: Fare
  results: results/fare
  split: {group: Ticket}
  cv: {folds: 3, repeats: 1}
  models:
    tree: {kind: cart, params: {max_depth: 3}}
