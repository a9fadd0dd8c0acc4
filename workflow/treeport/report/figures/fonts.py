"""The fonts that ship with the packages, and glyphs for readers who lack them."""

import base64
import io
import re
from importlib.resources import files
from pathlib import Path

import matplotlib

MAIN = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
FALLBACK = Path(str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf"))
_EAST_ASIAN = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]")
_PLACEHOLDER = "/* glyphs */"


def with_glyphs(document: str) -> str:
    """Put the Chinese, Japanese and Korean glyphs that a page or an SVG uses into its style."""
    characters = set() if document.isascii() else set(_EAST_ASIAN.findall(document))
    if not characters:
        return document.replace(_PLACEHOLDER, "", 1)
    from fontTools import subset, ttLib

    font, packed = ttLib.TTFont(FALLBACK, recalcTimestamp=False, lazy=True), io.BytesIO()
    subsetter = subset.Subsetter(subset.Options(layout_features=[], name_IDs=["*"], hinting=False))
    subsetter.populate(text="".join(sorted(characters)))
    subsetter.subset(font)
    font.save(packed)
    source = f"data:font/otf;base64,{base64.b64encode(packed.getvalue()).decode()}"
    face = f"@font-face {{ font-family: glyphs; src: url({source}); }}"
    return document.replace(_PLACEHOLDER, face, 1)
