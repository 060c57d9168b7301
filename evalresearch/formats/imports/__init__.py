"""Turn other benchmarks' records and plain data sets into tasks."""

from evalresearch.formats.imports.columns import Columns, KeyForm
from evalresearch.formats.imports.reading import (
    FORMATS,
    Converted,
    convert,
    file_rows,
    hub_rows,
    unmet_needs,
)

__all__ = [
    "FORMATS",
    "Columns",
    "Converted",
    "KeyForm",
    "convert",
    "file_rows",
    "hub_rows",
    "unmet_needs",
]
