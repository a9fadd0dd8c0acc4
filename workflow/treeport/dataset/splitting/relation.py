"""How the rows were split and why, as metrics.json and the report give it."""

from dataclasses import dataclass

from treeport.wording import joined, metric_title, metric_value


@dataclass(frozen=True)
class GivenTestCounts:
    """What became of the rows of the table that `test` names."""

    rows: int
    # These two count in no score:
    copies: int  # of training rows
    in_training_groups: int
    of_new_classes: int  # these count as wrong in the accuracy, and in no other score
    new_class_proportion: float  # of the rows that count in the accuracy, by weight
    look_alikes: int  # that equal a training row by coincidence, and so do count

    @property
    def description(self) -> str:
        counts = {
            "copied from training rows": self.copies,
            "in a group that has training rows": self.in_training_groups,
        }
        left_out = [f"{count:,} {what}" for what, count in counts.items() if count]
        less = f", less {joined(left_out)}" if left_out else ""
        text = f"The test rows are those of the given test table{less}."
        if self.look_alikes:
            text += (
                f" As chance would have it, {self.look_alikes:,} of them are the same as a "
                "training row; they count."
            )
        return text


@dataclass(frozen=True)
class Relation:
    """The group or time column that relates the rows, if any: `split` in metrics.json."""

    group: str | None
    time: str | None  # in words, if it takes several columns: "year and month"
    why: str
    found: bool = False  # by the run, where the config names no split
    metric: str | None = None
    at_random: float | None = None  # a quick forest's score on a random split
    test: GivenTestCounts | None = None
    test_period: tuple[str, str] | None = None  # the first and the last time among the test rows
    time_columns: tuple[str, ...] = ()
    times_are_dates: bool = False
    subject_columns: tuple[str, ...] = ()  # if the split is in time, and the rows form a panel

    @property
    def subject(self) -> str | None:
        """What the panel follows over time, such as "city" or "store and item"."""
        return joined(self.subject_columns) if self.subject_columns else None

    @property
    def is_notable(self) -> bool:
        """Whether the test rows are other than a random part of the table."""
        return bool(self.group or self.time or self.test)

    @property
    def description(self) -> str:
        """Which split is used, why, and what a random one would have shown."""
        if self.test:
            return f"{self.test.description} {self._of_the_folds}".strip()
        if self.time:
            how = f"The test rows are the latest by {self.time}"
            how += f", and rows with the same {self.group} stay together" if self.group else ""
        elif self.group:
            how = f"Rows with the same {self.group} stay together, in the split and in every fold"
        else:
            how = "The test rows were drawn at random"
        if self.metric is None or self.at_random is None:
            return f"{how}: {self.why}."
        score = f"{metric_title(self.metric)} of about {metric_value(self.metric, self.at_random)}"
        return f"{how}: {self.why}. A random split would have shown an {score}."

    @property
    def _of_the_folds(self) -> str:
        ways = [f"run forward by {self.time}"] if self.time else []
        if self.group:
            ways.append(f"keep rows with the same {self.group} together")
        return f"The folds {joined(ways)}: {self.why}." if ways else ""
