"""The base of every record, and the hash that names records by their content."""

import ast
import hashlib
import inspect
import json
from itertools import pairwise
from textwrap import dedent
from typing import Any

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema

from evalresearch.core.errors import InputError


class Record(BaseModel):
    """Immutable, and strict about unknown keys so that a typo is never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def plain(self) -> dict[str, Any]:
        """As JSON values, without the fields that hold their default."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, text in field_docs(cls).items():
            properties.get(cls.model_fields[name].alias or name, {}).setdefault("description", text)
        return schema


def field_docs(record: type[BaseModel]) -> dict[str, str]:
    """The docstring under each field.

    pydantic's `use_attribute_docstrings` would parse every record's source as it is imported,
    which is a fifth of a command's start-up.
    """
    docs = {}
    for owner in reversed(record.__mro__[: record.__mro__.index(BaseModel)]):
        try:
            [definition] = ast.parse(dedent(inspect.getsource(owner))).body
        except (OSError, TypeError, SyntaxError):  # Made at run time, or typed at a prompt.
            continue
        for pair in pairwise(getattr(definition, "body", ())):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    docs[name] = inspect.cleandoc(text)
    return {name: text for name, text in docs.items() if name in record.model_fields}


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def explain(error: ValidationError) -> str:
    """pydantic's complaints in one line, without its links and type names."""
    problems = []
    for problem in error.errors()[:5]:
        field = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            problems.append(f'unknown key "{field}"; check its spelling or remove it')
        elif problem["type"] == "missing":
            problems.append(f'"{field}" is missing; add it')
        else:
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)


def check_format(where: object, found: object, supported: int) -> None:
    """Refuse what a later release wrote rather than misread it."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{where} has no valid format version, so it is damaged or not ours.")
    if found > supported:
        raise InputError(
            f"{where} is in format {found} and this release reads up to {supported}. "
            "Upgrade evalresearch to open it."
        )
