"""The published steps as a plain scikit-learn script. It takes the table's path."""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import auc, confusion_matrix, roc_curve
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier, export_graphviz, plot_tree

frame = pd.read_csv(sys.argv[1]).drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])
frame = frame.sort_values("Sex", ascending=False, kind="stable")
frame["Age"] = frame["Age"].fillna(frame.groupby("Sex")["Age"].transform("mean"))
frame["Embarked"] = frame["Embarked"].fillna(frame["Embarked"].mode()[0])
X = pd.get_dummies(frame, columns=["Sex", "Embarked", "Pclass"])
y = X.pop("Survived")
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=1234)

grid = {
    "max_depth": [2, 3, 4, 5, 6],
    "min_samples_split": [2, 4, 6, 8],
    "min_samples_leaf": [2, 4, 8, 10, 12],
}
print(GridSearchCV(DecisionTreeClassifier(), grid, cv=10).fit(X_train, y_train).best_params_)
cart = DecisionTreeClassifier(max_depth=6, min_samples_split=6, min_samples_leaf=8)
forest = RandomForestClassifier(200, random_state=1234)

for name, model in (("cart", cart), ("forest", forest)):
    model.fit(X_train, y_train)
    print(name, model.score(X_train, y_train), model.score(X_test, y_test))
    print(confusion_matrix(y_test, model.predict(X_test)))
    false, true, _ = roc_curve(y_test, model.predict_proba(X_test)[:, 1])
    plt.figure()
    plt.fill_between(false, true, alpha=0.5)
    plt.plot([0, 1], [0, 1], "--")
    plt.text(0.5, 0.3, f"AUC {auc(false, true):.2f}")
    plt.xlabel("1 - specificity")
    plt.ylabel("Sensitivity")
    plt.savefig(f"roc_{name}.png")

plt.figure()
pd.Series(forest.feature_importances_, X.columns).sort_values().plot.barh()
plt.savefig("importance.png")
plt.figure(figsize=(20, 10))
plot_tree(cart, feature_names=list(X.columns), class_names=["Unsurvived", "Survived"], filled=True)
plt.savefig("tree.png")
export_graphviz(cart, "tree.dot")
