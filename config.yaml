# The classic Titanic analysis. docs/config.md describes every key.
data: data/titanic.csv
target: Survived
task: classification
id: PassengerId  # never a feature; copied into predictions
labels: {0: Unsurvived, 1: Survived}  # names for figures and the report
positive: 1
predict: data/titanic_unlabelled.csv
results: results
seed: 1234

# Learned from the training rows only, and again inside each fold.
clean:
  drop: [PassengerId, Name, Ticket, Cabin]
  categorical: [Pclass]
  impute:
    Age: {strategy: mean, by: Sex}
    Embarked: {strategy: mode}
  dummies: [Sex, Embarked, Pclass]

# The published analysis's split: sort men before women, then test on a random quarter.
split: {test_size: 0.25, stratify: false, order_by: Sex}
search: {folds: 10, metric: accuracy}

models:
  cart:
    kind: cart
    grid:
      max_depth: [2, 3, 4, 5, 6]
      min_samples_split: [2, 4, 6, 8]
      min_samples_leaf: [2, 4, 8, 10, 12]
  cart_published:  # the winner of the published search
    kind: cart
    params: {max_depth: 6, min_samples_split: 6, min_samples_leaf: 8}
  forest:
    kind: forest
    params: {n_estimators: 200}

# What `treeport verify` checks.
checks:
  at_least: {test.auc: 0.85}
  no_suspects: true
