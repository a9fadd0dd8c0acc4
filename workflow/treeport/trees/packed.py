"""Packs a large tree into a form in which every kind of test is the same few instructions.

Each value becomes a 64-bit key, and each test becomes `key * factor > bar`, wrapping round:

| Test | Key | Factor |
|---|---|---|
| A number, missing left | Sorts as the numbers do; 0 if missing | 1 |
| A number, missing right | The same | -1, which turns the order round but leaves 0 lowest |
| 64 categories | 1 shifted by the rank, or 0 | Their bits; the row's own comes out on top |

A leaf leads to itself, so a row takes several steps before anything asks whether it has arrived.
"""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import category_rank
from treeport.trees.nodes import LEAF, MISSING_RIGHT, MOST_SUBSET_LEVELS, SUBSET, Trees
from treeport.trees.simd import CACHE_LINE, reversed_bits

# A row goes on to `following`, or to the other entry of that pair if it passes the test.
_ENTRY = np.dtype([("bar", "u8"), ("factor", "u8"), ("keys", "u4"), ("following", "u4")])
_TOP_BIT, _ALL_BITS = np.uint64(2**63), np.uint64(2**64 - 1)
_MOST_WORDS = (MOST_SUBSET_LEVELS + 1) // 64 + 1
_NODES_PER_ROW = 2  # a larger tree takes longer to pack than these rows gain
_STEPS_AT_ONCE = 4


class Packed(NamedTuple):
    """One tree's entries, and the keys of the columns that any tree has tested so far."""

    entries: Array  # a node's is one place further on, which makes siblings an aligned pair
    keys: Array  # a stretch of rows for each column, or for each 64 of its categories
    stride: int
    starts: Array  # of a column's keys, by how many stretches it has (0 for a number); 0 if none
    end: Array  # of the keys that are in use
    rows: Array  # those of a block that are still walking
    at: Array  # and the entries where they stand

    @classmethod
    def of(cls, n_rows: int, n_columns: int) -> "Packed":
        stride = CACHE_LINE * (n_rows // CACHE_LINE + 1 | 1)  # odd, to spread over the cache
        return cls(
            np.empty(2 * _NODES_PER_ROW * n_rows + 2, _ENTRY),
            np.empty(CACHE_LINE + stride * (2 * n_columns + 4 * _MOST_WORDS), np.uint64),
            stride,
            np.zeros((n_columns, _MOST_WORDS + 1), np.int64),
            np.full(1, CACHE_LINE),
            *np.empty((2, n_rows + 1), np.uint32),
        )


UNUSED = Packed.of(0, 0)


@inline
def _number_key(value: float) -> np.uint64:
    bits = np.float64(value + 0.0).view(np.int64)  # which makes -0.0 equal to 0.0
    key = np.uint64(bits) ^ (np.uint64(bits >> 63) | _TOP_BIT)
    return key if value == value else np.uint64(0)


@subroutine
def _add_keys(packed: Packed, X: Array, column: int, n_words: int) -> int:
    """Returns where they start, or 0 if there is no room."""
    start, stop = packed.end[0], packed.end[0] + packed.stride * max(n_words, 1)
    if stop > len(packed.keys):
        return 0
    packed.starts[column, n_words], packed.end[0], keys = start, stop, packed.keys[start:stop]
    for row in range(0 if n_words else len(X)):
        keys[row] = _number_key(X[row, column])
    for word in range(n_words):
        for row in range(len(X)):
            rank = min(category_rank(X[row, column]), 64 * n_words - 1)
            keys[word * packed.stride + row] = np.uint64(rank >> 6 == word) << np.uint64(rank & 63)
    return start


@inline
def _category_factor(route: Array, word: int) -> np.uint64:
    """A SUBSET's bits for 64 ranks, the first on top. Its last bit stands for all later ranks."""
    last, bits = np.int64(route[0]), np.uint64(np.uint32(route[1 + 2 * word]))
    if 64 * word + 32 <= last:
        bits |= np.uint64(np.uint32(route[2 + 2 * word])) << np.uint64(32)
    if last >> 6 == word:
        later = _ALL_BITS << np.uint64(last & 63)
        bits = bits & ~later | later * (bits >> np.uint64(last & 63) & np.uint64(1))
    return reversed_bits(bits)


@inline
def _write(entry: Any, bar: np.uint64, factor: np.uint64, keys: int, following: int) -> None:
    entry["bar"], entry["factor"], entry["keys"], entry["following"] = bar, factor, keys, following


@subroutine
def pack(tree: Trees, X: Array, packed: Packed) -> bool:
    """Returns False if the tree is too large for so few rows, or has a test that does not fit."""
    if len(tree.nodes) > _NODES_PER_ROW * len(X):
        return False
    entries, n_entries = packed.entries, len(tree.nodes) + 1
    for index in range(len(tree.nodes) - 1, -1, -1):
        node, entry = tree.nodes[index], entries[index + 1]
        if node["kind"] == LEAF:
            _write(entry, _ALL_BITS, np.uint64(0), CACHE_LINE, index + 1)
            continue
        is_number, column, pair = node["kind"] <= MISSING_RIGHT, node["column"], node["child"] + 1
        route = tree.routes[0 if is_number else np.int64(node["threshold"]) :]
        n_words = 0 if is_number else (route[0] >> 6) + 1
        if node["kind"] > SUBSET or pair & 1 or n_words > _MOST_WORDS:
            return False
        keys = packed.starts[column, n_words] or _add_keys(packed, X, column, n_words)
        if not keys or n_entries + 2 * n_words > len(entries):
            return False
        if is_number:
            is_turned = node["kind"] == MISSING_RIGHT
            turn = _ALL_BITS * np.uint64(is_turned)
            bar = _number_key(node["threshold"]) ^ turn
            _write(entry, bar, turn | np.uint64(1), keys, pair + is_turned)
            continue
        for word in range(n_words):
            if word:  # a row that this word does not send right goes on to the test so far
                entries[n_entries], entries[n_entries + 1] = entry, entries[node["child"] + 2]
                pair, n_entries = n_entries, n_entries + 2
            _write(entry, ~_TOP_BIT, _category_factor(route, word), keys, pair)
            keys += packed.stride
    return True


@inline
def _step(entries: Array, keys: Array, row: np.uint32, at: np.uint32) -> np.uint32:
    entry = entries[at]
    passes = keys[np.uint64(entry["keys"]) + row] * entry["factor"] > entry["bar"]
    return np.uint32(entry["following"] ^ np.uint32(passes))


@inline
def walk_packed(packed: Packed, start: int, n_rows: int, reached: Array) -> None:
    """Note the leaf that each of these rows reaches in the tree that was last packed."""
    entries, keys, rows, at = packed.entries, packed.keys[start:], packed.rows, packed.at
    for row in range(n_rows):
        rows[row], at[row] = row, 1
    while n_rows:
        for _ in range(_STEPS_AT_ONCE):
            for i in range(n_rows):
                at[i] = _step(entries, keys, rows[i], at[i])
        n_left = 0
        for i in range(n_rows):
            row, entry = rows[i], at[i]
            rows[np.uint32(n_left)], at[np.uint32(n_left)] = row, entry
            reached[row] = entries[entry]["following"] - 1
            n_left += entries[entry]["bar"] != _ALL_BITS
        n_rows = n_left
