"""A slow, obvious booster in floating point, which the fast one must equal."""

from itertools import combinations

import numpy as np
from scipy import special


def slopes(loss, y, raw, quantile):
    """Gradients and hessians, as rows x outputs."""
    if loss == "log_loss":
        p = special.expit(raw) if raw.shape[1] == 1 else special.softmax(raw, axis=1)
        return p - (y[:, None] == (1 if raw.shape[1] == 1 else np.arange(raw.shape[1]))), p * (
            1 - p
        )
    y, ones = y[:, None], np.ones_like(raw)
    return {
        "squared_error": lambda: (raw - y, ones),
        "poisson": lambda: (np.exp(raw) - y, np.exp(raw)),
        "tweedie": lambda: (np.exp(raw / 2) - y * np.exp(-raw / 2), np.exp(raw / 2)),
        "gamma": lambda: (1 - y / np.exp(raw), ones),
        "quantile": lambda: ((raw > y) * (1 - quantile) - (raw < y) * quantile, ones),
    }[loss]()


def ways_to_split(values, is_category):
    """Masks of the rows that go left."""
    missing, known = np.isnan(values), np.unique(values[~np.isnan(values)])
    if is_category:
        parts = [values == one for one in known] + [missing] * bool(missing.any())
        sets = (one for size in range(1, len(parts)) for one in combinations(parts, size))
        return [np.any(one, axis=0) for one in sets]
    return [(values <= one) | (missing & side) for side in (True, False) for one in known]


def best_split(X, rows, g, h, categories, least, l2):
    def score(part):
        return g[part].sum() ** 2 / (h[part].sum() + l2)

    best = (1e-9, None)
    for column in range(X.shape[1]):
        for left in ways_to_split(X[rows, column], column in categories):
            if min(left.sum(), (~left).sum()) >= least:
                gain = score(rows[left]) + score(rows[~left]) - score(rows)
                best = (gain, left) if gain > best[0] * (1 + 1e-9) else best
    return best


def boost(
    X, y, weights, loss, start, rounds, rate, leaves, least, l2=0.0, categories=(), quantile=0.5
):
    """The raw scores of the training rows."""
    raw = np.tile(start, (len(y), 1)).astype(float)
    for _ in range(rounds):
        gradients, hessians = (one * weights[:, None] for one in slopes(loss, y, raw, quantile))
        for output, (g, h) in enumerate(zip(gradients.T, hessians.T, strict=True)):
            parts = [np.arange(len(y))]
            while len(parts) < leaves:
                offers = [best_split(X, rows, g, h, categories, least, l2) for rows in parts]
                at = int(np.argmax([gain for gain, _ in offers]))
                if (left := offers[at][1]) is None:
                    break
                rows = parts.pop(at)
                parts += [rows[left], rows[~left]]
            for rows in parts:
                step = -g[rows].sum() / (h[rows].sum() + l2)
                if loss in ("poisson", "gamma", "tweedie"):
                    step = min(step, 1 + np.log(max(1 + step, 0.5 / (h[rows].sum() + l2))))
                if loss == "quantile":
                    residuals = y[rows] - raw[rows, 0]
                    step = np.quantile(
                        residuals, quantile, weights=weights[rows], method="inverted_cdf"
                    )
                raw[rows, output] += rate * step
    return raw
