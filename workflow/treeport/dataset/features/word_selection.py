"""Chooses the words of a text column that go with the outcome, and add to each other."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse, special, stats

from treeport.cleaning.words import BREAK, Word
from treeport.table.columns.association import Outcomes
from treeport.table.text.unspaced import UNSPACED, is_unspaced
from treeport.trees.compiled import Array

_MOST_ROWS, _MOST_BYTES, _MOST_CHARACTERS = 20_000, 2_000_000, 1000
_LONGEST_NGRAM = 4
_FEWEST_ROWS = 10
_MOST_TRIED, _MOST_CANDIDATES = 5000, 600
_MOST_CLASSES = 30
_QUANTILES = (0.1, 0.5, 0.9)
_BY_CHANCE = 0.01  # that any word of a column is kept, if none has to do with the outcome
_FALSE_DISCOVERY_RATE = 0.2  # among the candidates
_ADDS_BY_CHANCE = 0.05  # that a useless candidate seems to improve the linear fit


def _ngrams(run: str) -> Iterator[str]:
    for start, first in enumerate(run):
        if not unicodedata.category(first).startswith("M"):  # a mark belongs to the letter before
            for end in range(start + 1, min(start + _LONGEST_NGRAM, len(run)) + 1):
                yield run[start:end]


def _terms(text: str, anywhere: bool) -> set[str]:
    """Words between breaks, and every short sequence of characters where there are no breaks."""
    terms = {ngram for run in UNSPACED.findall(text) for ngram in _ngrams(run)}
    if anywhere:  # a foreign word stands between the others without a space
        return terms.union(re.findall(r"[a-z]{2,}", text))
    words = re.split(BREAK, text)
    return terms.union(
        word for word in words if any(map(str.isalpha, word)) and not UNSPACED.search(word)
    )


def _document_terms(texts: list[str], anywhere: bool) -> tuple[list[str], sparse.csr_array]:
    """The terms that are frequent enough to test, and terms x rows: 1 where the row has it."""
    of_rows = [_terms(text, anywhere) for text in texts]
    counts = Counter(term for row in of_rows for term in row)
    usable = (term for term, n in counts.items() if _FEWEST_ROWS <= n <= len(texts) - _FEWEST_ROWS)
    # Ties go to the earlier term, so a whole word comes before its characters.
    terms = sorted(usable, key=lambda term: (-counts[term], -len(term), term))[:_MOST_TRIED]
    numbers = {term: number for number, term in enumerate(terms)}
    by_row = [sorted(numbers[term] for term in row if term in numbers) for row in of_rows]
    starts = np.cumsum([0, *map(len, by_row)])
    indices = np.array([number for row in by_row for number in row], np.intp)
    shape = len(terms), len(texts)
    return terms, sparse.csc_array((np.ones(len(indices)), indices, starts), shape).tocsr()


def _events(outcomes: Outcomes) -> Array:
    """Rows x events, as 0 and 1: having a class, or a number beyond a quantile."""
    values = outcomes.values[:, None]
    if outcomes.has_classes:
        labels, counts = np.unique(values, return_counts=True)
        commonest = labels[np.argsort(-counts, kind="stable")]
        events = values == commonest[: 1 if len(labels) == 2 else _MOST_CLASSES]
    else:
        cuts = np.unique(np.quantile(values, _QUANTILES, method="lower"))
        events = np.where(cuts < values.max(), values > cuts, values >= cuts)
    return events[:, events.any(axis=0) & ~events.all(axis=0)].astype(float)


def _p_values(has_term: sparse.csr_array, events: Array) -> Array:
    """For each term, by a G-test with Yates's correction, which holds for rare terms too."""
    n_rows, n_term, n_event = len(events), has_term.sum(axis=1)[:, None], events.sum(axis=0)
    excess = has_term @ events - n_term * n_event / n_rows
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    g = np.zeros_like(excess)
    for term_sign, in_row in ((1, n_term), (-1, n_rows - n_term)):
        for event_sign, in_column in ((1, n_event), (-1, n_rows - n_event)):
            expected = in_row * in_column / n_rows
            g += 2 * special.kl_div(expected + term_sign * event_sign * excess, expected)
    return np.minimum(stats.chi2.sf(g.max(axis=1), 1) * events.shape[1], 1)


def _forward_selection(has_term: sparse.csr_array, events: Array, is_first: Array) -> Iterator[int]:
    """Each time the term that most improves a linear fit of the events, while any clearly does."""
    n_rows, n_term, n_event = len(events), has_term.sum(axis=1), events.sum(axis=0)
    # Sums of products about the means. Each chosen term is regressed out of them.
    among = (has_term @ has_term.T).toarray() - np.outer(n_term, n_term) / n_rows
    with_events = has_term @ events - np.outer(n_term, n_event) / n_rows
    unexplained = n_event - n_event**2 / n_rows
    least = stats.chi2.isf(_ADDS_BY_CHANCE / events.shape[1], 1) / n_rows
    while (is_new := among.diagonal() > _FEWEST_ROWS / 4).any():
        gains = with_events**2 / np.where(is_new, among.diagonal(), np.inf)[:, None]
        is_clear = (gains > least * np.maximum(unexplained, 1)).any(axis=1)
        if (is_clear & is_first).any():
            is_clear &= is_first
        if not is_clear.any():
            return
        best = int(np.argmax(gains.sum(axis=1) * is_clear))
        yield best
        slopes = among[best] / among[best, best]
        unexplained = unexplained - gains[best]
        with_events = with_events - np.outer(slopes, with_events[best])
        among = among - np.outer(slopes, among[best])


def select_words(
    name: str, text: pa.Array, rows: Array, outcomes: Outcomes, barred: Collection[str] = ()
) -> Iterator[Word]:
    """The most useful first. All these rows must have a text.

    `barred` names word columns to do without. No word is chosen just to stand in for one of them.
    """
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    texts = pc.ascii_lower(pc.utf8_slice_codeunits(text.take(rows), 0, _MOST_CHARACTERS))
    step = 1 + texts.nbytes // _MOST_BYTES
    texts, events = texts.to_pylist()[::step], _events(outcomes.take(rows[::step]))
    anywhere = is_unspaced(texts[:: 1 + len(texts) // 100])
    terms, has_term = _document_terms(texts, anywhere)
    if not terms or not events.size:
        return
    p_values = _p_values(has_term, events)
    adjusted = stats.false_discovery_control(p_values)
    if adjusted.min() > _BY_CHANCE:
        return
    candidates = np.argsort(p_values, kind="stable")[:_MOST_CANDIDATES]
    candidates = np.sort(candidates[adjusted[candidates] <= _FALSE_DISCOVERY_RATE])
    words = [
        Word(f'word "{word}" in {name}', name, word, anywhere or bool(UNSPACED.match(word)))
        for word in (terms[index] for index in candidates)
    ]
    is_barred = np.array([word.name in barred for word in words])
    for index in _forward_selection(has_term[candidates], events, is_barred):
        if not is_barred[index]:
            yield words[index]
