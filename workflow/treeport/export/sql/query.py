"""A whole model as one query: reading, cleaning, the trees, and the answer."""

import numpy as np

from treeport.cleaning.cleaning import needed_for
from treeport.cleaning.sql_text import case, sql_number
from treeport.explain.points import ScorecardReader
from treeport.explain.tree_reader import TreeReader
from treeport.export.prediction_files import probability_names, range_names
from treeport.export.sql import answers
from treeport.export.sql.engines import FEWER_LEAVES, QUERY_HEADER, REGEX_FUNCTIONS, Unsupported
from treeport.export.sql.row import RowReader
from treeport.export.sql.steps import QuerySteps, UniqueNames
from treeport.export.sql.trees import CaseWriter, leaf_outputs
from treeport.export.sql.writer import Writer, count_operands, verbatim
from treeport.models.fitted.model import Model
from treeport.progress import counted

_TREES_AT_ONCE = 25
_VALUES_PER_COLUMN = 4  # in the widest step that reads a number or a category, besides its own
_DEFAULT_PACKET = 16 * 2**20  # the most that a MariaDB server takes unless told otherwise

NamedSql = list[tuple[str, str]]


class Query:
    def __init__(
        self, model: Model, dialect: str, table: list[str], id: str | None, time_zone: str | None
    ) -> None:
        self._model, self._id, self._writer = model, id, Writer(dialect)
        self._steps = QuerySteps(self._writer, table)
        self._row = RowReader(model, self._steps, time_zone)

    def _read(self) -> tuple[dict[int, str], dict[int, str]]:
        """By index: the columns that are needed as they are read, and the tested ones cleaned."""
        cleaning, ranges = self._model.cleaning, self._model.ranges
        tested = set(np.unique(self._model.tested_columns()).tolist())
        edits = {edit.column: edit for edit in cleaning.edits if edit.column in tested}
        needed = tested.union(*(edit.reads for edit in edits.values()))
        needed |= ranges.columns if ranges else set()
        names = [cleaning.columns[index].name for index in needed]
        for name in cleaning.inputs_of(sorted(names)):
            self._row.cell(name)
        for derivation in needed_for(cleaning.derived, names):  # in order, to avoid deep recursion
            self._row.derive(derivation.name)
        # A wide table is read a batch of columns at a time, so that no step is too wide.
        room = self._writer.engine.most_columns - len(needed)
        batch, values = max(1, room // _VALUES_PER_COLUMN), {}
        for count, index in enumerate(sorted(needed)):
            if count and count % batch == 0:
                self._row.unreadable()
                self._steps.stage = f"reading_batch_{count // batch + 1}"
            values[index] = self._row.value(cleaning.columns[index])
        self._steps.stage = "cleaned"
        cleaned = {}
        for index in sorted(tested):
            sql = edits[index].to_sql(cleaning.columns, values) if index in edits else values[index]
            cleaned[index] = self._steps.let(cleaning.columns[index].name, sql)
        return values, cleaned

    def _check_size(self, size: int) -> None:
        engine = self._writer.engine
        if size > engine.most_bytes:
            raise Unsupported(
                f"The query would be longer than the {engine.most_bytes:,} bytes that "
                f"{engine.title} takes. {FEWER_LEAVES}"
            )

    def _one_tree(self, cases: CaseWriter, reads: list[str]) -> tuple[str, list[str]]:
        """The rule's number, and its outputs, calibrated already."""
        model, steps = self._model, self._steps
        numbers = {leaf: number for number, leaf in enumerate(TreeReader(model).rules, 1)}
        by_node = [numbers.get(node, 0) for node in range(len(model.trees.nodes))]
        steps.stage = "tree"
        expression = verbatim(cases.of(model.trees, by_node, is_spread=True))
        rule = steps.let_tree("rule", expression, reads)
        steps.stage = "scores"
        scores = []
        by_leaf = np.transpose(list(leaf_outputs(model.trees).values()))[list(numbers)]
        for output, values in enumerate(model.calibrate(by_leaf).T):
            known = (
                f"\n  WHEN {number} THEN {self._writer.number(sql_number(value))}"
                for number, value in zip(numbers.values(), values, strict=True)
            )
            lookup = f"CASE {self._writer.line(rule)}{''.join(known)}\nEND"
            score = verbatim(self._call("constant", lookup))
            scores.append(steps.let_tree(self._score_name(output), score, [rule]))
        return rule, scores

    def _call(self, function: str, sql: str) -> str:
        return str(self._writer.engine.functions[function]).format(sql)

    def _trees_at_once(self, terms: list[str]) -> int:
        most = self._writer.engine.most_operands
        fitting = most // max(map(count_operands, terms)) if most and terms else _TREES_AT_ONCE
        return max(1, min(fitting, _TREES_AT_ONCE))

    def _score_name(self, output: int) -> str:
        is_by_class = self._model.trees.n_outputs > 1
        return f"score {self._model.target.levels[output]}" if is_by_class else "score"

    def _many_trees(self, cases: CaseWriter, reads: list[str]) -> list[str]:
        trees, steps = self._model.trees, self._steps
        is_pair = trees.has_proportions and trees.n_outputs == 2  # the second implies the first
        terms = {output: list[str]() for output in range(int(is_pair), trees.n_outputs)}
        size = 0
        for tree in counted(trees.each(), trees.n_trees):
            for output, values in leaf_outputs(tree).items():
                if output in terms:
                    terms[output].append(self._call("constant", cases.of(tree, values.tolist())))
                    size += len(terms[output][-1])
                    self._check_size(size)
        steps.stage = "trees"
        sums: dict[int, list[str]] = {output: [] for output in terms}
        for output, addends in terms.items():
            at_once = self._trees_at_once(addends)
            for first in range(0, len(addends), at_once):
                some = self._call("many_trees", "\n+ ".join(addends[first : first + at_once]))
                name = f"{self._score_name(output)} from tree {first + 1}"
                sums[output].append(steps.let_tree(name, verbatim(some), reads))
        steps.stage = "scores"
        scores = []
        for output, parts in sums.items():
            score = answers.sum_of(steps, self._score_name(output), parts or ["constant(0.0)"])
            if self._model.ensemble.link == "mean":
                score = steps.let(f"mean {self._score_name(output)}", f"{score} / {trees.n_trees}")
            scores.append(score)
        return [steps.let(self._score_name(0), f"1 - {scores[0]}"), *scores] if is_pair else scores

    def _scorecard(self, cases: CaseWriter, reads: list[str]) -> tuple[list[str], NamedSql]:
        """Its outputs before any calibration, and for classes the totals of the points."""
        card, steps, totals = ScorecardReader(self._model), self._steps, {}
        quantity, sign = ("factor", " * ") if card.multiplies else ("points", " + ")
        for output, name in enumerate(card.column_names(quantity)):
            steps.stage = "terms"
            parts = [f"constant({sql_number(card.base.points[output])})"]
            for term in card.terms:
                points = term.points[:, output].astype(int if card.classes else float)
                lookup = verbatim(cases.of_lines(term.lines, points.tolist()))
                parts.append(steps.let_tree(f"{term.name} {name}", lookup, reads))
            steps.stage = "totals"
            totals[name] = answers.sum_of(steps, f"total {name}", parts, sign)
        steps.stage = "outputs"
        if not card.classes:
            return list(totals.values()), []
        scores = [
            steps.let(
                self._score_name(output), f"{total} * {sql_number(card.raw_score_of_a_point)}"
            )
            for output, total in enumerate(totals.values())
        ]
        return answers.apply_link(steps, self._model, scores), list(totals.items())

    def _of_trees(self, cases: CaseWriter, reads: list[str]) -> tuple[list[str], NamedSql]:
        """Their outputs, and a single tree's rule."""
        if self._model.kind.has_rules:
            rule, scores = self._one_tree(cases, reads)
            return scores, [("rule", rule)]
        scores = self._many_trees(cases, reads)
        self._steps.stage = "outputs"
        return answers.apply_link(self._steps, self._model, scores), []

    def _outputs(self) -> dict[str, str]:
        model, steps = self._model, self._steps
        id_cell = self._row.cell(self._id) if self._id else None
        values, cleaned = self._read()
        unreadable = self._row.unreadable()
        cases, reads = CaseWriter(model, self._writer, cleaned), list(cleaned.values())
        outputs, workings = (self._scorecard if model.kind.has_points else self._of_trees)(
            cases, reads
        )
        if model.calibration and not model.kind.has_rules:
            steps.stage = "calibrated"
            outputs = answers.calibrated(steps, model, model.calibration, outputs)
        steps.stage = "decision"
        prediction, others = outputs[0], []
        if model.is_classifier:
            prediction = answers.predicted_class(steps, model, outputs)
            others = list(zip(probability_names(model), outputs, strict=True))
        elif model.ranges:
            ends = answers.range_ends(steps, model, model.ranges, prediction, values)
            others = list(zip(range_names(model), ends, strict=True))

        def if_readable(sql: str) -> str:
            return case([(f"{unreadable} IS NULL", sql)])

        columns = [("prediction", if_readable(prediction))]
        if self._id and id_cell:
            columns.append((self._id, id_cell))
        columns += [(name, if_readable(sql)) for name, sql in others + workings]
        columns.append(("unreadable", unreadable))
        banned = dict.fromkeys(map(ord, self._writer.engine.banned_in_names), "_")
        names = UniqueNames()
        return {names.new(name.translate(banned)): sql for name, sql in columns}

    def _preface(self, size: int) -> list[str]:
        lines = [
            f"{QUERY_HEADER} for {self._writer.engine.title}. It takes raw rows, typed or as text.",
            "-- A row gets NULL if a cell cannot be read. `unreadable` then names the column.",
        ]
        if self._writer.dialect == "mysql" and size > _DEFAULT_PACKET:
            lines.append(f"-- Set max_allowed_packet above {size:,} in the server and the client.")
        if self._writer.dialect == "tsql":
            lines.append("SET NOCOUNT ON;")  # or a client takes a step's row count for the result
        needs = [call for name, call in REGEX_FUNCTIONS.items() if name in self._writer.used]
        if self._writer.dialect == "sqlite" and needs:
            lines.append(
                "-- SQLite lacks these functions. Define them first, with DuckDB's meanings:"
            )
            lines += [f"--   {call}" for call in needs]
        return lines

    def text(self) -> str:
        query = self._steps.query(self._outputs())
        text = "\n".join([*self._preface(len(query.encode())), f"{query};\n"])
        self._check_size(len(text.encode()))
        return text
