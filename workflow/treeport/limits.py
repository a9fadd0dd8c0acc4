"""The sizes past which treeport refuses at once, and does not run out of time or memory later."""

from treeport.errors import InputError

# What is counted, and the most that is accepted.
LIMITS = {
    "cells": 200_000_000,
    "columns": 10_000,
    "classes": 500,
    "categories": 100_000,
    "dummy columns": 5_000,
    "candidates": 10_000,
}
FEWEST_ROWS = 5  # a figure from fewer would say little, and could give one person's value away


def within_limit(what: str, count: int, subject: str, advice: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{subject} has {count:,} {what}; the limit is {LIMITS[what]:,}. {advice}")
