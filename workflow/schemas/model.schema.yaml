$schema: https://json-schema.org/draft/2020-12/schema
description: The `about` part of model.npz, format version 1.

$defs:
  place: &place {type: integer, minimum: 0}
  optional_place: &optional_place {type: [integer, "null"], minimum: 0}
  numbers: &numbers {type: array, items: {type: number}}
  column: &column
    type: object
    additionalProperties: false
    required: [name, kind, levels, whole, day_first, gaps]
    properties:
      name: {type: string}
      kind: {enum: [number, category, boolean, date]}
      levels: {type: array, items: {type: string}}
      whole: {type: boolean}
      gaps: {type: boolean}
      day_first: {type: [boolean, "null"]}

type: object
additionalProperties: false
required:
  [format_version, kind, params, cleaning, target, id, header, n_file_columns, read, decimal, digits]
properties:
  format_version: {const: 1}
  kind: {enum: [cart, id3, c45, forest]}
  params: {type: object}
  target: *column
  id: {type: [string, "null"]}
  header: {type: boolean}
  n_file_columns: {type: integer, minimum: 2, maximum: 100000}
  decimal: {enum: [".", ",", null]}
  digits: {type: array, items: {type: integer, minimum: 1, maximum: 17}}
  read:
    type: object
    required: [missing, not_missing]
    properties:
      missing: {type: array}
      not_missing: {type: array}
  cleaning:
    type: object
    additionalProperties: false
    required: [columns, fills, features]
    properties:
      columns: {type: array, minItems: 1, items: *column}
      fills:
        description: Each is [column, overall value, grouping column, its values, their fills].
        type: array
        items:
          type: array
          minItems: 5
          items: false
          prefixItems: [*place, {type: number}, *optional_place, *numbers, *numbers]
      features:
        description: Each is [column, category], where the category is null unless it is a dummy.
        type: array
        minItems: 1
        items: {type: array, minItems: 2, items: false, prefixItems: [*place, *optional_place]}
