"""Weka's format."""

import re

import pandas as pd

from treeport.errors import InputError
from treeport.table.files import Content, Grid, Request, decoding, grid_of
from treeport.table.formats.encoding import as_text, encoding_of

_DATE_ATTRIBUTE = re.compile(r"""(?im)^( *@attribute +('.*?'|".*?"|\S+) +)date\b.*""")


def read_arff(content: Content, request: Request) -> Grid:
    import arff

    with as_text(content, encoding_of(content, request)) as file:
        # The library knows neither tabs nor dates. Dates are recognised later, as in any text.
        text = _DATE_ATTRIBUTE.sub(r"\1string", file.read().replace("\t", " "))
    with decoding(content.path, "ARFF"):
        try:
            table = arff.loads(text)
        except arff.ArffException as error:
            line = text.split("\n")[error.line - 1].strip()[:200]
            raise InputError(
                f"{content.path} is not valid ARFF in line {error.line}: {line!r}. "
                "Check it for a stray comma or a value that its @attribute does not declare."
            ) from None
    names = [name for name, _ in table["attributes"]]
    return grid_of(pd.DataFrame(table["data"], columns=names, dtype=object))
