"""Turn other tools' logs into trials. Readers report what a log says; auditors infer the rest."""

from evalresearch.formats.logs.detect import FORMATS, Logs, read_logs

__all__ = ["FORMATS", "Logs", "read_logs"]
