$schema: https://json-schema.org/draft/2020-12/schema
description: The config of a treeport run. Paths are relative to the folder in which it runs.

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
  # families of kinds, and `task` to classification or regression. `classification` and
  # `regression` list the values of an `enum` that suit that task, for the estimators' docstrings.
  parameters:
    criterion:
      description: >-
        How a split is scored. Default: `gini`, but `entropy` for ID3 and C4.5, and
        `squared_error` for regression.
      enum: [gini, entropy, log_loss, squared_error, null]
      classification: [gini, entropy, log_loss, null]
      regression: [squared_error, null]
    max_depth:
      description: "The maximum depth of a tree. Default: no limit."
      type: [integer, "null"]
      minimum: 1
    min_samples_split:
      description: >-
        The minimum number (or proportion) of rows that a node needs to split. Default: 2.
      anyOf:
        - {type: integer, minimum: 2}
        - {title: a proportion above 0.0 and up to 1.0, type: number, not: {type: integer}, exclusiveMinimum: 0, maximum: 1}
    min_samples_leaf:
      description: "The minimum number (or proportion) of rows in each leaf. Default: 1."
      anyOf:
        - {type: integer, minimum: 1}
        - {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
    min_weight_fraction_leaf:
      description: "The minimum proportion of the total weight in each leaf. Default: 0."
      type: number
      minimum: 0
      maximum: 0.5
    min_impurity_decrease:
      description: >-
        A split must reduce impurity by at least this much, weighted by the node's proportion of the
        total weight. Default: 0.
      type: number
      minimum: 0
    min_error_decrease:
      description: >-
        A split must reduce the sum of squared errors by at least this much. Default: 0.
      task: regression
      type: number
      minimum: 0
    max_leaf_nodes:
      description: >-
        The maximum number of leaves. The splits with the highest gain are made first. Default: no
        limit.
      type: [integer, "null"]
      minimum: 2
    max_features:
      description: >-
        How many randomly chosen columns each node tries: a number, a proportion, `sqrt` or `log2`.
        Default: all, but `sqrt` in a classification forest.
      anyOf:
        - {type: integer, minimum: 1}
        - {type: number, exclusiveMinimum: 0, maximum: 1}
        - {enum: [sqrt, log2, null]}
    ccp_alpha:
      description: >-
        The penalty for each leaf in cost-complexity pruning. Default: 0, which prunes nothing.
      type: number
      minimum: 0
    class_weight:
      description: >-
        A weight for each class. `balanced` weights classes by the inverse of their frequency, and
        `balanced_subsample` does so within each bootstrap sample. Default: equal weights.
      task: classification
      anyOf:
        - {enum: [balanced, balanced_subsample, null]}
        - title: "weights by class, such as {a: 1, b: 3}"
          type: object
          additionalProperties: {type: number, minimum: 0}
    category_guard:
      description: >-
        A column with more categories than this can split only if its gain is higher than chance
        would give. Default: 20; `null` turns the guard off.
      type: [integer, "null"]
      minimum: 1
    pruning:
      description: "How the tree is [pruned](trees.md#pruning). Default: no pruning."
      for: [tree]
      enum: [pre, post, cost_complexity, null]
    validation_fraction:
      description: >-
        The proportion of the training rows that `pre` and `post` pruning set aside for validation.
        Default: 0.25.
      for: [tree]
      type: number
      exclusiveMinimum: 0
      exclusiveMaximum: 1
    pruning_folds:
      description: >-
        The number of folds that `cost_complexity` pruning uses to choose alpha. Default: 10.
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
      description: >-
        The number (or proportion) of rows drawn for each tree. Default: as many as there are
        training rows.
      for: [forest]
      type: [number, "null"]
      exclusiveMinimum: 0

  boost_parameters:
    n_estimators:
      description: >-
        The number of rounds. Default: `null`, with which the model [tunes itself](boosting.md).
      type: [integer, "null"]
      minimum: 1
      maximum: 100000
    loss: &loss
      description: "What is minimised. Default: `log_loss`, or `squared_error` for regression."
      enum: [log_loss, squared_error, absolute_error, poisson, gamma, tweedie, quantile]
      classification: [log_loss]
      regression: [squared_error, absolute_error, poisson, gamma, tweedie, quantile]
    quantile: &quantile
      description: "The quantile that `loss: quantile` predicts."
      task: regression
      type: [number, "null"]
      exclusiveMinimum: 0
      exclusiveMaximum: 1
    power: &power
      description: >-
        The power of `loss: tweedie`, between Poisson's 1 and gamma's 2. Default: 1.5.
      task: regression
      type: [number, "null"]
      exclusiveMinimum: 1
      exclusiveMaximum: 2
    learning_rate:
      description: "What each tree's values are multiplied by. `auto` is 0.1 if rounds are given."
      anyOf: [{type: number, exclusiveMinimum: 0, maximum: 2}, &auto {enum: [auto]}]
    max_leaf_nodes:
      description: "The maximum number of leaves in a tree. `auto` is 31 if rounds are given."
      anyOf: [{type: [integer, "null"], minimum: 2}, *auto]
    max_depth:
      description: "The maximum depth of a tree. `auto` is no limit if rounds are given."
      anyOf: [{type: [integer, "null"], minimum: 1}, *auto]
    min_samples_leaf:
      description: >-
        The minimum number (or proportion) of rows in each leaf. `auto` is 20 if rounds are given.
      anyOf:
        - {type: integer, minimum: 1}
        - {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
        - *auto
    l2_regularization:
      description: "Shrinks the values of small leaves. `auto` is 0 if rounds are given."
      anyOf: [{type: number, minimum: 0, maximum: 1000000000000}, *auto]
    max_features:
      description: "The proportion of the columns that each node tries. `auto` is 1 if rounds are given."
      anyOf: [{type: number, exclusiveMinimum: 0, maximum: 1}, *auto]
    subsample:
      description: "Each row's chance of being used in a round. `auto` is 1 if rounds are given."
      anyOf: [{type: number, exclusiveMinimum: 0, maximum: 1}, *auto]
    max_bins:
      description: >-
        The maximum number of bins for a column of numbers, besides one for missing values. `auto` is
        255 if rounds are given.
      anyOf: [{type: integer, minimum: 2, maximum: 255}, *auto]
    monotonic_cst: &monotonic_cst
      description: >-
        For a column of numbers: 1 if the prediction, or the positive class's probability, may only
        rise with it, and -1 if it may only fall. Default: no constraint.
      anyOf:
        - title: "directions by column, such as {Price: -1}"
          type: object
          additionalProperties: {enum: [-1, 0, 1]}
        - {title: a direction for each column, type: array, items: {enum: [-1, 0, 1]}}
        - {type: "null"}
    class_weight: &class_weight
      description: "A weight for each class, or `balanced`. Default: equal weights."
      task: classification
      anyOf:
        - {enum: [balanced, null]}
        - title: "weights by class, such as {a: 1, b: 3}"
          type: object
          additionalProperties: {type: number, minimum: 0}

  scorecard_parameters:
    interactions:
      description: >-
        The maximum number of two-column tables. Default: `auto`, which adds up to five where they
        clearly help.
      anyOf: [{type: integer, minimum: 0, maximum: 200}, *auto]
    max_lines:
      description: >-
        The maximum number of lines, with the base. Default: `auto`, which is 100, or 20 for each of
        over five `interactions`.
      anyOf: [{type: integer, minimum: 3, maximum: 10000}, *auto]
    loss: *loss
    quantile: *quantile
    power: *power
    monotonic_cst: *monotonic_cst
    class_weight: *class_weight

  # The estimators' other parameters, which a config does not take. These only describe.
  python_parameters:
    algorithm:
      description: >-
        `cart` makes two-way splits. `id3` makes a branch for each category, by information gain,
        and `c45` does so by gain ratio.
      enum: [cart, id3, c45]
    categorical_features:
      description: >-
        The columns of numbers that are really categories. Text and category columns always are.
      title: list of names or positions, boolean mask or None
    oob_score:
      description: >-
        Score each row with the trees that did not draw it: by accuracy or R², or by a function of
        the true and the predicted values.
      title: bool or callable
    n_jobs:
      description: The number of threads, or -1 for all cores. It never changes the result.
      type: [integer, "null"]
    random_state:
      description: The seed of every random choice. Give a number to get the same model each time.
      title: int, RandomState or None

type: object
additionalProperties: false
required: [data, target]
properties:
  data:
    description: >-
      The table: CSV, Excel, Parquet or [another format](reading.md#formats), or a folder of Parquet
      parts.
    title: a file's path
    type: string
    minLength: 1
  target:
    <<: *column
    description: The column to predict.
  task:
    description: >-
      Whether to predict classes or numbers. Default: classification if the target is text, has two
      values, or has up to 10 whole numbers that repeat; otherwise regression. A model
      with a `loss` for numbers makes it regression.
    enum: [classification, regression]
  header:
    description: Whether the table has a header. Without one, its columns are column_1, column_2, ...
    type: boolean
    default: true
  id:
    <<: *column
    description: >-
      A column that identifies the rows. It is copied into the predictions, and never used as a
      feature.
  test:
    description: >-
      A labelled [table to test on](own-table.md#a-test-table), in any format. All of `data` is then
      used for training, and `split.test_size` has no effect.
    title: a file's path
    type: string
    minLength: 1
  subgroups:
    description: >-
      Columns for each of whose values the [test scores are given separately](own-table.md#subgroups).
      They need not be features.
    title: a list of up to 20 columns, such as [Sex, Region]
    type: array
    items: *column
    maxItems: 20
  weight:
    <<: *column
    description: >-
      A column of [row weights](own-table.md#weights), used in training and in every score, and never
      as a feature. Rows with a weight of 0 are set aside.
  labels:
    description: Display names for the classes, used only in figures and the report.
    title: "names by class, such as {0: Died, 1: Survived}"
    type: object
    additionalProperties: {title: a name, type: [string, number]}
    default: {}
  positive:
    <<: *label
    description: >-
      With two classes, the one that curves and explanations refer to. Default: true or yes, and
      otherwise the rarer class.
  use:
    description: >-
      The model that the report, `results/model.npz` and `results/predictions.csv` are about.
      Default: the one that the run [recommends](report.md#which-model-it-recommends).
    title: a name under `models`, such as cart
    type: [string, integer]
  predict:
    description: A table of new rows, in any format. Each model writes predictions.csv for it.
    title: a file's path
    type: string
    minLength: 1
  refit:
    description: >-
      Make predictions with a second model, fitted on all rows. The reported scores are still those
      of the first.
    type: boolean
    default: false
  because:
    description: >-
      Add a reason to each prediction of a forest or boosted trees. This computes SHAP values for
      every row, so turn it off for large files. A single tree always gives its rule as the reason.
    type: boolean
    default: true
  results:
    description: The folder for the results.
    title: a folder's path
    type: string
    minLength: 1
    default: results
  seed:
    description: The random seed for the split, the folds, the models and all resampling.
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
        description: >-
          Words from that list to keep as values, such as NA for North America; and numbers that
          only look like a code for a missing value.
        type: array
        items: {type: [string, number]}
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
        description: >-
          The sheet of a workbook. Default: the [visible sheet that holds the table](reading.md#workbooks).
        type: [string, integer]

  clean:
    description: >-
      How columns are prepared. Cleaning is learned from the training rows only, and again inside
      each fold.
    type: object
    additionalProperties: false
    default: {}
    properties:
      drop:
        <<: *columns
        description: Columns to leave out.
      keep:
        <<: *columns
        description: >-
          Columns to keep even if the run would [leave them out](leaks.md#what-is-left-out).
      categorical:
        <<: *columns
        description: Columns to treat as categories although they look like numbers or dates.
      numeric:
        <<: *columns
        description: Columns to treat as numbers. Any cell that is not one becomes missing.
      derive:
        description: >-
          New columns, each with its [formula](formulas.md) in SQL, such as
          `FamilySize: SibSp + Parch + 1`.
        type: object
        default: {}
        additionalProperties:
          title: a formula, such as `a + b`. If it has a colon or begins with a quote, put it on
            the next line after `>-`
          type: [string, number, boolean]
      expand:
        description: >-
          Find [the columns inside](derived-columns.md) dates, codes and short text, and read
          durations and numbers with units as numbers.
        type: boolean
        default: true
      impute:
        description: >-
          How to fill missing values, by column. This is optional, since the trees accept missing
          values.
        type: object
        default: {}
        additionalProperties:
          title: "a rule, such as {strategy: mean}"
          type: object
          additionalProperties: false
          required: [strategy]
          properties:
            strategy:
              description: >-
                The value to fill with. If several values are equally common, `mode` takes the
                first.
              enum: [mean, median, mode]
            by:
              <<: *column
              description: >-
                Compute the value separately for each group of this column. A group with no values
                uses that of the whole column.
      dummies:
        <<: *columns
        description: >-
          Columns to one-hot encode, as one 0/1 column for each category. This is optional, since
          the trees accept categories.

  split:
    description: >-
      How the test rows are set aside. Without `group`, `time` or `order_by`, the run looks for a
      group, a time or a panel that [relates the rows](leaks.md#related-rows), and splits by it.
    type: object
    additionalProperties: false
    default: {}
    properties:
      test_size:
        description: The proportion of the rows to set aside for testing.
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
        default: 0.25
      stratify:
        description: Keep the class proportions the same in the training and test rows.
        type: boolean
        default: true
      order_by:
        <<: *column
        description: >-
          Before splitting, sort the rows by this column's values, in order of first appearance. Use
          it to reproduce a published split.
      group:
        <<: *column
        description: >-
          Keep rows with the same value in this column together, in the test split and in every
          fold.
      time:
        description: >-
          Test on the latest rows, by this date or number. Every fold then also trains on earlier
          rows and tests on later ones. It can be a formula's name, or
          [several columns](leaks.md#a-time-in-several-columns).
        title: a column's name, or a list of up to 6, such as [year, month]
        type: [string, integer, array]
        items: *column
        minItems: 1
        maxItems: 6
      independent:
        description: >-
          Declare that the rows are unrelated, so that the run does not look for groups or a time
          order.
        type: boolean
        default: false

  decision:
    description: >-
      How probabilities become a [predicted class](decisions.md#cut-offs). Give one of these keys.
      All but `values` need two classes. Default: the most probable class.
    type: object
    additionalProperties: false
    properties:
      threshold:
        description: Predict the `positive` class where its probability is at least this.
        type: number
        minimum: 0
        maximum: 1
      capacity:
        description: Flag this proportion of the rows, those most likely to be positive.
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
      maximize:
        description: Choose the cut-off at which this score is highest.
        enum: [f1, balanced_accuracy]
      values:
        description: >-
          What a `true_positive`, `false_positive`, `false_negative` and `true_negative` are each
          worth, with costs as negative numbers; or a table by actual and then predicted class. Any
          that is left out is 0.
        title: "values by outcome, such as {true_positive: 45, false_positive: -5}"
        type: object
        minProperties: 1
        additionalProperties:
          title: a number, or numbers by predicted class
          type: [number, object]
          additionalProperties: {type: number}

  search:
    description: How a model's `grid` is searched.
    type: object
    additionalProperties: false
    default: {}
    properties:
      folds:
        description: >-
          The number of folds. Default: 10, or 5 above 10,000 training rows; fewer if a class is
          rare.
        type: integer
        minimum: 2
      metric:
        description: >-
          The score used to choose the best candidate and to compare models. Default: `auc` for
          classification. For regression it is the score of the models' `loss`, and `rmse` if they
          have none or differ in it. Each model is then still searched by its own loss.
        enum: [auc, accuracy, balanced_accuracy, log_loss, brier, average_precision, rmse, mae, r2,
          poisson_deviance, gamma_deviance, tweedie_deviance, pinball, gini]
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
        description: The number of outer folds; fewer if a class is rare or the rows are few.
        type: integer
        minimum: 2
        default: 5
      repeats:
        description: >-
          How many times to repeat it with new folds. Default: 3 up to 1,000 training rows, 2 up to
          1,500, and otherwise 1. It is 1 above 200,000 training cells (rows times columns, counted
          once for each class after the first). With a
          split in time, it is always 1.
        type: integer
        minimum: 1
        maximum: 100

  models:
    description: >-
      The models, by name. If you give none, each default model is
      [tuned to the table](own-table.md#the-default-models).
    type: object
    minProperties: 1
    default:
      {cart: {kind: cart}, scorecard: {kind: scorecard}, forest: {kind: forest}, boost: {kind: boost}}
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
          description: >-
            A list of values to try for each parameter. Every combination is a candidate in the
            search.
          type: object
          default: {}
          additionalProperties: {type: array, minItems: 1}

  checks:
    description: Conditions that `treeport verify` checks.
    type: object
    additionalProperties: false
    default: {}
    properties:
      at_least:
        description: >-
          Minimum scores, such as `test.auc: 0.85` for every model or `forest.cv.accuracy: 0.8` for
          one. Add `.low` or `.high` to a key to check that end of the 95% interval.
        type: object
        additionalProperties: {type: number}
        default: {}
      at_most:
        description: "Maximum scores, written in the same way: `test.rmse: 30000`."
        type: object
        additionalProperties: {type: number}
        default: {}
      no_suspects:
        description: Fail if any column is a [suspected leak](leaks.md#suspects).
        type: boolean
        default: false
      tolerance:
        description: >-
          How far a score may differ from the baseline given to `verify --against`. For RMSE, MAE
          and `value`, it is a proportion of the baseline's score.
        type: number
        minimum: 0
        default: 0.005

  cluster:
    description: How work is divided among cluster jobs. It never changes a result.
    type: object
    additionalProperties: false
    default: {}
    properties:
      jobs:
        description: >-
          The number of jobs among which each model's folds, and each forest's trees, are divided.
        type: integer
        minimum: 1
        maximum: 1000
        default: 1
      from_rows:
        description: Work is divided only if the table has at least this many training rows.
        type: integer
        minimum: 0
        default: 20000
