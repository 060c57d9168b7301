"""Write a suite for another harness, and trials for a spreadsheet or a data frame."""

from evalresearch.formats.exports.harnesses import Harness, inexpressible, write_harness
from evalresearch.formats.exports.trials import write_csv, write_parquet

__all__ = ["Harness", "inexpressible", "write_csv", "write_harness", "write_parquet"]
