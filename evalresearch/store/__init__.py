"""Run folders, and the SQLite database inside each."""

from evalresearch.store.database import Store
from evalresearch.store.folder import RunFolder

__all__ = ["RunFolder", "Store"]
