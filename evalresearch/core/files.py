"""Read users' text and JSON, plain or gzipped, in any usual encoding and within stated limits."""

import codecs
import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalresearch.core.errors import InputError

MAX_LINE_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 512 * 2**20
"""For a file that has to be parsed in one piece. JSONL and CSV are read line by line."""


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its ending, whichever ending the file uses."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            encoding = _encoding(raw.read(2**20))
        with opener(path, "rt", encoding=encoding) as text:
            while line := text.readline(MAX_LINE_BYTES):
                if len(line) >= MAX_LINE_BYTES:
                    raise InputError(f"{path} has a line over the limit of 64 MB. Split it.")
                yield line
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} mixes encodings or is not text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from None


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    lines, size = [], 0
    for line in read_lines(path):
        size += len(line)
        if size > MAX_DOCUMENT_BYTES:
            raise InputError(f"{path} is over the limit of 512 MB. Split it, or use JSONL.")
        lines.append(line)
    return "".join(lines)


def parse_json(text: str | bytes, where: object) -> Any:
    """Bare NaN is let through, because Inspect writes it."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{where} nests JSON too deeply. Flatten it.") from None
    except ValueError as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def write_text(path: Path, text: str) -> None:
    """All or nothing, so that a kill or a full disk never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="backslashreplace")
    partial.replace(path)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
