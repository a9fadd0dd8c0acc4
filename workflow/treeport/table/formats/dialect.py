"""How a text file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from treeport.table.rows.header import ReadRequest
from treeport.table.text.names import header_key

_SEPARATORS = ",;\t| "
_LONGEST_CELL = 2**31 - 1
_SAMPLE_LINES = 30
_NO_QUOTE = "\x7f"  # a control code, which text does not hold


class CsvDialect(NamedTuple):
    separator: str
    quote: str = '"'
    escape: str | None = None
    is_padded: bool = False  # whether spaces may follow a closing quote
    is_aligned: bool = False  # whether any run of spaces and tabs is one separator

    @property
    def _escaped(self) -> str:
        return rf"\\[\\\n{self.quote}{self.separator}]"

    def standard(self, text: str) -> str:
        """Without padding, and with a backslash that escapes nothing kept, as in `D:\\tmp`."""
        if self.is_padded:
            text = re.sub(rf"(?<={self.quote}) +(?![^{self.separator}\n])", "", text)
        return re.sub(rf"({self._escaped})|(\\)", r"\1\2\2", text) if self.escape else text

    def split(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A `csv.reader`, whose type has no public name."""
        csv.field_size_limit(_LONGEST_CELL)
        if self.is_aligned:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            map(self.standard, lines) if self.escape or self.is_padded else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.is_aligned or self.separator != " ",
            strict=strict,
        )

    def is_well_quoted(self, text: str, allow_indent: bool = True) -> bool:
        """Whether a strict `split` would pass, found many times faster.

        `allow_indent`: whether spaces may come before an opening quote.
        """
        quote, ends = self.quote, self.separator + (r"\t\n" if self.is_aligned else r"\n")
        if quote not in text:
            return True
        slash, escaped = (r"\\", r"|\\.") if self.escape else ("", "")
        quoted = f"{quote}([^{quote}{slash}]|{quote}{quote}{escaped})*{quote}"
        bare = f"([^ {quote}{ends}{slash}]{escaped})([^{ends}{slash}]{escaped})*"
        cell = f"({' *' * allow_indent}{quoted}| *({bare})?)"
        whole = pa.scalar(text.encode(), pa.large_binary())
        return pc.match_substring_regex(whole, f"(?s)^({cell}[{ends}])*{cell}$").as_py()

    def may_be_escaped(self, text: str) -> bool:
        return "\\" in text and bool(re.search(self._escaped, text))

    def is_in_doubt(self, text: str, may_be_cut: bool = False) -> bool:
        """Whether `find_dialect` might choose another dialect for a file with this text."""
        if self.may_be_escaped(text):
            return True
        if self.is_aligned and len(set(map(len, self.split(io.StringIO(text)))) - {0}) > 1:
            return True
        ends = ("", self.quote) if may_be_cut else ("",)
        return not any(self.is_well_quoted(text + end) for end in ends)


def _separators_in(line: str, request: ReadRequest) -> str:
    """The separators between which a line has a wanted name. A title that uses one has none."""
    wanted = request.wanted if request.has_header else set()

    def shows_a_name(separator: str) -> bool:
        cells = next(csv.reader([line.strip("\r\n")[:100_000]], delimiter=separator), [])
        return len(cells) > 1 and any(header_key(cell).strip("\"'") in wanted for cell in cells)

    if request.trained_on is not None and {header_key(line).strip('"')} == wanted:
        return "\t"  # with one column, a comma below is a decimal one
    return "".join(filter(shows_a_name, _SEPARATORS.strip(" ")))


def find_separator(lines: list[str], request: ReadRequest) -> tuple[CsvDialect, int]:
    """The plain dialect, and the number of lines above the header, which may have their own."""
    by_line = enumerate(_separators_in(line, request) for line in lines)
    start, possible = next(((row, marks) for row, marks in by_line if marks), (0, _SEPARATORS))
    filled = [line for line in lines[start : start + _SAMPLE_LINES] if line.strip()]
    sample = "".join(filled)
    even = "".join(mark for mark in possible if _is_even(lines[start:], CsvDialect(mark)))
    possible = even if even.strip(" ") else possible
    separator, quote = possible[0], '"'
    if (len(possible) > 1 and sample) or sample.startswith("'"):
        import clevercsv  # slow, and most files leave no doubt

        guess = clevercsv.Detector().detect(sample, delimiters=possible)
        separator = (guess and guess.delimiter) or separator
        # Apostrophes are common in text, so they are quotes only around the first cell too.
        quote = "'" if guess and guess.quotechar == "'" == sample[0] else quote
    # Runs of spaces may part every line alike, whatever tabs are among them.
    has_runs = sum("  " in line.strip() for line in filled) > len(filled) / 2
    aligned = CsvDialect(" ", quote, is_aligned=True)
    if separator == " " or (separator == "\t" and has_runs and _is_even(filled, aligned)):
        return aligned, start
    return CsvDialect(separator, quote), start


def _is_even(lines: list[str], dialect: CsvDialect) -> bool:
    """Whether all rows have as many cells, and several. The lines may end within the last row."""
    rows = list(filter(None, dialect.split(lines)))
    widths = set(map(len, rows[:-1] if len(rows) > 2 else rows))
    return len(widths) == 1 and widths != {1}


def find_dialect(plain: CsvDialect, lines: Callable[[], Iterable[str]]) -> CsvDialect:
    """The first dialect in which all lines pass a strict parse, best with rows of one length."""
    others = [plain._replace(is_padded=True), plain._replace(escape="\\")]
    if plain.separator == "\t" and plain.quote not in next(iter(lines()), ""):
        others.append(plain._replace(quote=_NO_QUOTE))  # as the standard for TSV has it
    if plain.is_aligned:
        others.append(plain._replace(is_aligned=False))  # two spaces have an empty cell between
    passed = []
    for dialect in (plain, *others):
        try:
            widths = set(map(len, dialect.split(lines(), strict=True)))
        except csv.Error:
            continue
        if len(widths - {0, 1}) <= 1:  # blank lines and notes aside
            return dialect
        passed.append(dialect)
    return passed[0] if passed else plain
