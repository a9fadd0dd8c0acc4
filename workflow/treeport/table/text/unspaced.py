"""Recognises text in scripts that put no spaces between words, such as Chinese."""

import re
from collections.abc import Iterable

# Thai and Lao, Burmese, Khmer, kana, Chinese, Korean (which joins endings to its words), and emoji.
UNSPACED = re.compile(
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\uff66-\uff9f"
    "\u3400-\u9fff\U00020000-\U0003134f\uac00-\ud7a3\u2600-\u27bf\U0001f300-\U0001faff]+"
)


def is_unspaced(texts: Iterable[str]) -> bool:
    """Whether such writing makes up most of the letters and digits."""
    text = " ".join(texts)
    n_unspaced = sum(map(len, UNSPACED.findall(text)))
    return n_unspaced > sum(map(str.isalnum, UNSPACED.sub("", text)))
