"""Turn a project and a choice of bugs into source files, and into functions that give the keys.

In a function's body, `«a¦right¦wrong»` marks bug `a`. A letter is the same mistake in both
languages, so the Python version supplies expected values for both and generating needs no Node.js.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from random import Random
from textwrap import dedent, fill, indent
from types import CodeType, SimpleNamespace
from typing import Any, Literal

Language = Literal["python", "javascript"]
Bug = tuple[str, str]
"""A function's name and a letter."""
Constants = Mapping[str, Any]

EXTENSIONS = {"python": "py", "javascript": "js"}
_MARK = re.compile("«(.)¦(.*?)¦(.*?)»", re.DOTALL)


@dataclass(frozen=True)
class Function:
    path: str
    """As `module.name(parameters)`."""
    doc: str
    """The whole specification. Every bug must contradict it."""
    inputs: Callable[[Random, Constants], list[Any]]
    python: str
    javascript: str

    @property
    def module(self) -> str:
        return self.path.partition(".")[0]

    @property
    def name(self) -> str:
        return re.split(r"[.(]", self.path)[1]

    @property
    def bugs(self) -> list[Bug]:
        return sorted({(self.name, mark[1]) for mark in _MARK.finditer(self.python)})

    def source(self, language: Language, bugs: Collection[Bug]) -> str:
        marked = dedent(getattr(self, language)).strip()
        body = _MARK.sub(lambda mark: mark[3 if (self.name, mark[1]) in bugs else 2], marked)
        head = self.path.partition(".")[2]
        if language == "python":
            return f"def {head}:\n" + indent(f'"""{fill(self.doc, 84)}"""\n{body}\n', "    ")
        return (
            f"{indent(fill(self.doc, 84), '// ')}\nfunction {head} {{\n{indent(body, '  ')}\n}}\n"
        )


@dataclass(frozen=True)
class Project:
    name: str
    constants: Callable[[Random], Constants]
    functions: tuple[Function, ...]
    """The last is the entry point, through which users meet the bugs of the others."""

    @property
    def modules(self) -> list[str]:
        return list(dict.fromkeys(function.module for function in self.functions))

    def files(
        self, language: Language, constants: Constants, bugs: Collection[Bug]
    ) -> dict[str, str]:
        python = language == "python"
        setting = "{} = {}\n" if python else "exports.{} = {};\n"
        texts = {"config": "".join(setting.format(k, json.dumps(v)) for k, v in constants.items())}
        for module in self.modules:
            functions = [function for function in self.functions if function.module == module]
            sources = [function.source(language, bugs) for function in functions]
            # From the marked text, so that a fix never needs an import that the bug removed.
            marked = "".join(function.python for function in functions)
            used = [
                name for name in ("config", *self.modules) if re.search(rf"\b{name}\.\w", marked)
            ]
            if python:
                head = f"from {self.name} import {', '.join(used)}" if used else ""
                texts[module] = "\n\n".join([f"{head}\n", *sources]).lstrip()
            else:
                head = "".join(f'const {name} = require("./{name}");\n' for name in used)
                tail = f"module.exports = {{ {', '.join(each.name for each in functions)} }};\n"
                texts[module] = "\n".join([head, *sources, tail]).lstrip()
        return {f"{self.name}/{name}.{EXTENSIONS[language]}": text for name, text in texts.items()}

    def load(self, constants: Constants, bugs: Collection[Bug]) -> Callable[[Function, Any], Any]:
        """Runs only the text in this package, never a model's. An exception becomes its class."""
        modules = {name: SimpleNamespace() for name in self.modules}
        for function in self.functions:
            scope = vars(modules[function.module])
            scope.update(modules, config=SimpleNamespace(**constants))
            exec(_compiled(function, frozenset(bugs) & set(function.bugs)), scope)

        def call(function: Function, arguments: Any) -> Any:
            try:
                copied = json.loads(json.dumps(arguments))
                return getattr(modules[function.module], function.name)(*copied)
            except (LookupError, ValueError, TypeError, ArithmeticError) as error:
                return type(error)

        return call


@cache
def _compiled(function: Function, bugs: frozenset[Bug]) -> CodeType:
    return compile(function.source("python", bugs), function.path, "exec")
