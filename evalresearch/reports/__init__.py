"""One self-contained HTML page for a run, an audit or a comparison."""

from evalresearch.reports.writing import Report, report

__all__ = ["Report", "report"]
