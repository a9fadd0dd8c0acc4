# Columns by formula: the four that most Titanic analyses make by hand.
data: data/titanic.csv
target: Survived
id: PassengerId
results: results/titanic_features
clean:
  derive:
    Title: split_part(split_part(Name, ', ', 2), '.', 1)  # Mr in "Braund, Mr. Owen Harris"
    FamilySize: SibSp + Parch + 1
    Deck: left(Cabin, 1)
    FarePerPerson: Fare / FamilySize
  drop: [Name, Ticket, Cabin]
split: {independent: true}
models:
  cart: {kind: cart, params: {max_depth: 4, min_samples_leaf: 8}}
  forest: {kind: forest, params: {n_estimators: 200, min_samples_leaf: 3}}
  boost: {kind: boost}
checks:
  at_least: {cv.accuracy: 0.8}
  no_suspects: true
