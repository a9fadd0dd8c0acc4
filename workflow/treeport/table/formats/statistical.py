"""SPSS, Stata and SAS. The codes that a file declares as missing are read as missing."""

from functools import partial

from treeport.errors import listed
from treeport.table.formats.content import FileContent, decoding
from treeport.table.formats.statistical_times import SAS, SPSS, STATA, Formats, as_displayed
from treeport.table.rows.header import ReadRequest
from treeport.table.rows.raw_table import RawTable, check_size, raw_table_of
from treeport.table.text.names import header_key, name_key


def _read(
    content: FileContent, request: ReadRequest, kind: str, reader: str, times: Formats
) -> RawTable:
    import pyreadstat

    with decoding(content.path, kind), content.seekable() as file:
        read = partial(getattr(pyreadstat, reader), file, encoding=request.options.encoding)
        about = read(metadataonly=True)[1]
        check_size(content.path, about.number_rows or 0, about.number_columns)
        file.seek(0)
        # The library knows few formats of dates, and wraps durations at 24 hours.
        frame, about = read(disable_datetime_conversion=True)
        for name, display in about.original_variable_types.items():
            frame[name] = as_displayed(frame[name], display or "", times)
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
    return raw_table_of(frame, [note] if labelled and request.trained_on is None else [])


read_spss = partial(_read, kind="an SPSS file", reader="read_sav", times=SPSS)
read_stata = partial(_read, kind="a Stata file", reader="read_dta", times=STATA)
read_sas = partial(_read, kind="a SAS file", reader="read_sas7bdat", times=SAS)
read_sas_transport = partial(_read, kind="a SAS transport file", reader="read_xport", times=SAS)
