$schema: https://json-schema.org/draft/2020-12/schema
description: The config of a treeport run. Paths count from the folder in which it runs.

$defs:
  column: &column
    title: a column's name
    type: [string, integer]
  columns: &columns
    title: a list of columns, such as [Age, Fare]
    type: array
    items: *column
    default: []
  label: &label
    title: a class of the target
    type: [string, number, boolean]

  # What `params` and `grid` take, and the estimators too. `for` limits a parameter to some
  # families of kinds, and `task` to classification or regression.
  parameters:
    criterion:
      description: >-
        How a split is scored. Default: `gini`, but `entropy` for ID3 and C4.5, and
        `squared_error` for regression.
      enum: [gini, entropy, log_loss, squared_error, null]
    max_depth:
      description: "The most questions on the way to a leaf. Default: no limit."
      type: [integer, "null"]
      minimum: 1
    min_samples_split:
      description: "The fewest rows, or share of the rows, that a node needs to split. Default: 2."
      anyOf:
        - {type: integer, minimum: 2}
        - {title: a share above 0.0 and up to 1.0, type: number, not: {type: integer}, exclusiveMinimum: 0, maximum: 1}
    min_samples_leaf:
      description: "The fewest rows, or share of the rows, in each leaf. Default: 1."
      anyOf:
        - {type: integer, minimum: 1}
        - {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
    min_weight_fraction_leaf:
      description: "The least share of the total weight in each leaf. Default: 0."
      type: number
      minimum: 0
      maximum: 0.5
    min_impurity_decrease:
      description: >-
        The least fall in impurity, times the node's share of the weight, that a split must bring.
        Default: 0.
      type: number
      minimum: 0
    min_error_decrease:
      description: "The least fall in summed squared error that a split must bring. Default: 0."
      task: regression
      type: number
      minimum: 0
    max_leaf_nodes:
      description: "The most leaves; splits of higher gain come first. Default: no limit."
      type: [integer, "null"]
      minimum: 2
    max_features:
      description: >-
        How many columns each node draws and tries: a number, a share or a rule. Default: all, but
        `sqrt` in a forest of classes.
      anyOf:
        - {type: integer, minimum: 1}
        - {type: number, exclusiveMinimum: 0, maximum: 1}
        - {enum: [sqrt, log2, null]}
    ccp_alpha:
      description: "The price of a leaf in cost-complexity pruning. Default: 0, which prunes nothing."
      type: number
      minimum: 0
    class_weight:
      description: "Weights by class, or `balanced` for the inverse of their frequency. Default: none."
      task: classification
      anyOf:
        - {enum: [balanced, balanced_subsample, null]}
        - title: "weights by class, such as {a: 1, b: 3}"
          type: object
          additionalProperties: {type: number, minimum: 0}
    category_guard:
      description: >-
        A column with more categories than this must beat the gain that so many would reach by
        chance. Default: 20; empty turns the guard off.
      type: [integer, "null"]
      minimum: 1
    pruning:
      description: "How the grown tree is pruned. Default: not at all."
      for: [tree]
      enum: [pre, post, cost_complexity, null]
    validation_fraction:
      description: "The share of the training rows that `pre` and `post` hold back. Default: 0.25."
      for: [tree]
      type: number
      exclusiveMinimum: 0
      exclusiveMaximum: 1
    pruning_folds:
      description: "The folds with which `cost_complexity` chooses its alpha. Default: 10."
      for: [tree]
      type: integer
      minimum: 2
    one_standard_error:
      description: >-
        Let `cost_complexity` take the smallest tree within one standard error of the best.
        Default: false.
      for: [tree]
      type: boolean
    n_estimators:
      description: "The number of trees. Default: 100."
      for: [forest]
      type: integer
      minimum: 1
      maximum: 100000
    bootstrap:
      description: "Grow each tree on rows drawn with replacement. Default: true."
      for: [forest]
      type: boolean
    max_samples:
      description: "How many rows, or what share of them, each tree draws. Default: all."
      for: [forest]
      type: [number, "null"]
      exclusiveMinimum: 0

type: object
additionalProperties: false
required: [data, target]
properties:
  data:
    description: The table, as CSV, TSV or text (gzipped too), Excel or Parquet.
    title: a file's path
    type: string
    minLength: 1
  target:
    <<: *column
    description: The column to predict.
  task:
    description: >-
      Whether the target holds classes or numbers. Default: classes for text, and for two values or
      up to 10 whole numbers that repeat.
    enum: [classification, regression]
  header:
    description: Whether the table has a header. Without one, its columns are column_1, column_2, ...
    type: boolean
    default: true
  id:
    <<: *column
    description: A column that names the rows. It is never a feature, and is copied into predictions.
  labels:
    description: Names for the classes, used in pictures and on the page only.
    title: "names by class, such as {0: Died, 1: Survived}"
    type: object
    additionalProperties: {title: a name, type: [string, number]}
    default: {}
  positive:
    <<: *label
    description: "Of two classes, the one that curves and explanations speak of. Default: the rarer."
  predict:
    description: A table of new rows. Each model writes predictions.csv for it.
    title: a file's path
    type: string
    minLength: 1
  refit:
    description: Predict with a second model, fitted on all rows. The scores stay as they are.
    type: boolean
    default: false
  because:
    description: >-
      Give a forest's predictions a reason. It takes SHAP values for every row, so turn it off for
      large files. A single tree always gives its rule.
    type: boolean
    default: true
  results:
    description: The folder for the results.
    title: a folder's path
    type: string
    minLength: 1
    default: results
  seed:
    description: The seed of the split, the folds, the forests and every resampling.
    type: integer
    minimum: 0
    maximum: 4294967295
    default: 1234

  read:
    description: Settings for the few files that can be read in more than one way.
    type: object
    additionalProperties: false
    default: {}
    properties:
      missing:
        description: Cells that count as missing, in any letter case. A blank always does.
        type: array
        items: {type: [string, number]}
        default: [NA, N/A, "#N/A", NaN, "null", "?"]
      not_missing:
        description: Words from that list to keep as values, such as NA for North America.
        type: array
        items: {type: string}
        default: []
      decimal:
        description: "The decimal mark. Default: the one that the file's numbers show."
        enum: [".", ","]
      day_first:
        description: "Whether 01/02/2024 is in February. Default: what the column's other dates show."
        type: boolean
      encoding:
        description: "The encoding of a text file, such as cp1251. Default: detected."
        type: string
      sheet:
        description: "The sheet of a workbook. Default: the first that has the target."
        type: [string, integer]

  clean:
    description: Cleaning. All of it is learned from training rows, and again inside each fold.
    type: object
    additionalProperties: false
    default: {}
    properties:
      drop:
        <<: *columns
        description: Columns to leave out.
      keep:
        <<: *columns
        description: Columns that must not be left out automatically.
      categorical:
        <<: *columns
        description: Columns to treat as categories although they look like numbers or dates.
      numeric:
        <<: *columns
        description: Columns to treat as numbers. Any cell that is not one becomes missing.
      impute:
        description: Gaps to fill, by column. Trees need no filling, so this is a choice.
        type: object
        default: {}
        additionalProperties:
          title: "a rule, such as {strategy: mean}"
          type: object
          additionalProperties: false
          required: [strategy]
          properties:
            strategy:
              description: What to fill with. Of equally common values, the mode is the first.
              enum: [mean, median, mode]
            by:
              <<: *column
              description: >-
                Fill within the groups of this column. A group with no value takes the whole
                column's.
      dummies:
        <<: *columns
        description: Columns to turn into one 0/1 column for each category. This too is a choice.

  split:
    description: >-
      How the test rows are set aside. Without `group`, `time` or `order_by`, the run looks for a
      column that [relates the rows](leaks.md#related-rows), and splits by it.
    type: object
    additionalProperties: false
    default: {}
    properties:
      test_size:
        description: The share of the rows to test on.
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
        default: 0.25
      stratify:
        description: Keep the shares of the classes the same on both sides.
        type: boolean
        default: true
      order_by:
        <<: *column
        description: >-
          Before splitting, group the rows by this column in order of first appearance. It serves to
          reproduce a published split.
      group:
        <<: *column
        description: Keep rows that share this column's value on one side, in the folds too.
      time:
        <<: *column
        description: Test on the latest rows by this date or number. Folds then only run forward.
      independent:
        description: The rows are unrelated, so look for no groups and no order in time.
        type: boolean
        default: false

  search:
    description: How a model's `grid` is searched.
    type: object
    additionalProperties: false
    default: {}
    properties:
      folds:
        description: "The folds. Default: 10, or 5 above 10,000 training rows; fewer if a class is rare."
        type: integer
        minimum: 2
      metric:
        description: "The score that picks the winner and compares models. Default: `auc`, or `rmse`."
        enum: [auc, accuracy, balanced_accuracy, rmse, mae, r2]
      one_standard_error:
        description: Take the candidate with the fewest leaves within one standard error of the best.
        type: boolean
        default: false

  cv:
    description: The repeated nested cross-validation behind the `cv` scores and the comparisons.
    type: object
    additionalProperties: false
    default: {}
    properties:
      folds:
        description: The outer folds.
        type: integer
        minimum: 2
        default: 5
      repeats:
        description: "How often they are drawn. Default: 3, or 1 above 10,000 training rows."
        type: integer
        minimum: 1
        maximum: 100

  models:
    description: "The models, by name. Default: a tuned `cart` and a `forest`, sized to the table."
    type: object
    minProperties: 1
    propertyNames:
      title: a name that can be a folder's, without / \ { } < > or a leading dot
      type: string
      pattern: '^[^./\\{}<>\s\x00-\x1f]([^/\\{}<>\x00-\x1f]{0,58}[^/\\{}<>\s\x00-\x1f])?$'
    additionalProperties:
      title: "a model, such as {kind: cart}"
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind:
          description: The algorithm.
          title: the name of a kind
          type: string
        params:
          description: Fixed parameters.
          type: object
          default: {}
        grid:
          description: Lists of parameters. Every combination is a candidate in the search.
          type: object
          default: {}
          additionalProperties: {type: array, minItems: 1}

  checks:
    description: What `treeport verify` demands of the results.
    type: object
    additionalProperties: false
    default: {}
    properties:
      at_least:
        description: >-
          Floors, such as `test.auc: 0.85` for every model or `forest.cv.accuracy: 0.8` for one.
          End a key with `.low` or `.high` for an end of the interval.
        type: object
        additionalProperties: {type: number}
        default: {}
      at_most:
        description: "Ceilings, written in the same way: `test.rmse: 30000`."
        type: object
        additionalProperties: {type: number}
        default: {}
      no_suspects:
        description: Fail if any column is named under `suspects`.
        type: boolean
        default: false
      tolerance:
        description: >-
          How far a score may move from the baseline of `--against`. For RMSE and MAE it is a share
          of the baseline.
        type: number
        minimum: 0
        default: 0.005

  cluster:
    description: Spreading work over jobs. It never changes a result.
    type: object
    additionalProperties: false
    default: {}
    properties:
      jobs:
        description: The jobs that share each model's folds, and each forest's trees.
        type: integer
        minimum: 1
        maximum: 1000
        default: 1
      from_rows:
        description: A table with fewer training rows than this keeps its few jobs.
        type: integer
        minimum: 0
        default: 20000
