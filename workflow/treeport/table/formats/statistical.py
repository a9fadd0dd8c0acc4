"""SPSS, Stata and SAS. The codes that a file declares as missing are read as missing."""

from treeport.errors import listed
from treeport.table.files import Content, Grid, Request, decoding, grid_of
from treeport.table.names import header_key, name_key


def _read(content: Content, request: Request, kind: str, reader: str) -> Grid:
    import pyreadstat

    with decoding(content.path, kind), content.seekable() as file:
        frame, about = getattr(pyreadstat, reader)(file, encoding=request.options.get("encoding"))
    labelled = []
    for name, labels in about.variable_value_labels.items():
        categories = (request.trained_on or {}).get(header_key(name))
        if categories is None:
            # A scale with labels at its ends only, or an age with one for "90 or more", is numbers.
            are_meant = frame[name].dropna().isin(list(labels)).all()
        else:
            are_meant = not categories.isdisjoint(map(name_key, labels.values()))
        if are_meant:
            codes = frame[name].astype(object)
            frame[name] = codes.map(labels).astype(object).where(codes.isin(list(labels)), codes)
            labelled.append(name)
    note = f"Value labels were read in place of the codes in {listed(labelled)}."
    return grid_of(frame, [note] if labelled and request.trained_on is None else [])


def read_spss(content: Content, request: Request) -> Grid:
    return _read(content, request, "an SPSS file", "read_sav")


def read_stata(content: Content, request: Request) -> Grid:
    return _read(content, request, "a Stata file", "read_dta")


def read_sas(content: Content, request: Request) -> Grid:
    return _read(content, request, "a SAS file", "read_sas7bdat")


def read_sas_transport(content: Content, request: Request) -> Grid:
    return _read(content, request, "a SAS transport file", "read_xport")
