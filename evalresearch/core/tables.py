"""Read a table of named columns from CSV or JSONL, as people really save it."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalresearch.core.errors import InputError
from evalresearch.core.files import MAX_LINE_BYTES, parse_json, read_lines

Aliases = Mapping[str, str]
"""Other names for a column, each mapped to the name that the caller uses."""


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: dict[str, Any]
    """By column, in lower snake case. Empty cells are left out."""

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {problem}")

    def text(self, column: str, default: str | None = None) -> str:
        if column in self.cells:
            return str(self.cells[column]).strip()
        if default is None:
            raise self.error(f'"{column}" is empty. Fill it in or remove the row.')
        return default

    def number(self, column: str) -> float | None:
        """None for an empty cell. "85%" is 0.85."""
        if column not in self.cells:
            return None
        text = self.text(column)
        try:
            value = float(text.removesuffix("%").replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f'{column} is "{text}", not a number. Correct it or leave it empty.')
        return value / 100 if text.endswith("%") else value


def name_key(name: str) -> str:
    """What is left of a name when case and separators are ignored."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(path: Path, required: Sequence[str], aliases: Aliases) -> Iterator[Row]:
    """The rows under the first line that names every required column."""
    is_jsonl = {".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}
    return _jsonl(path, aliases) if is_jsonl else _csv(path, required, aliases)


def _column(name: str, aliases: Aliases) -> str:
    name = re.sub(r"[\s-]+", "_", name.strip().casefold())
    return aliases.get(name, name)


def _jsonl(path: Path, aliases: Aliases) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            value = parse_json(line, f"{path}, line {number}")
            if not isinstance(value, dict):
                raise InputError(f"{path}, line {number}: each line must be a JSON object.")
            cells = {_column(key, aliases): cell for key, cell in value.items() if cell is not None}
            yield Row(path, number, cells)


def _csv(path: Path, required: Sequence[str], aliases: Aliases) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = read_lines(path)
    head = list(islice(lines, 50))
    for index, line in enumerate(head):
        for separator in ",;\t|":
            header = [
                _column(n, aliases) for n in next(csv.reader([line], delimiter=separator), [])
            ]
            if set(required) <= set(header):
                reader = csv.reader(chain(head[index + 1 :], lines), delimiter=separator)
                for values in reader:
                    if cells := {k: v for k, v in zip(header, values, strict=False) if v.strip()}:
                        yield Row(path, index + 1 + reader.line_num, cells)
                return
    raise InputError(f"{path} has no header with the columns {', '.join(required)}. Add one.")
