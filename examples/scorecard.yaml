# A scorecard: points to add up by hand. See models/scorecard/points.csv and points.png.
data: data/titanic.csv
target: Survived
id: PassengerId
labels: {0: Died, 1: Survived}
results: results/scorecard
clean:
  derive:
    FamilySize: SibSp + Parch + 1
  drop: [Name, Ticket, Cabin, SibSp, Parch]
  categorical: [Pclass]
split: {independent: true}
models:
  cart: {kind: cart, params: {max_depth: 3}}
  scorecard:
    kind: scorecard
    params:
      monotonic_cst: {Fare: 1}  # a higher fare never costs points
  boost: {kind: boost}
use: scorecard
refit: true  # a second card from all rows, in points_refit.csv
checks:
  at_least: {cv.auc: 0.8}
  no_suspects: true
