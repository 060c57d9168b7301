"""The graders that run code: a candidate's against hidden tests, or a researcher's own."""

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from evalresearch.core.records import Record


class Case(Record):
    args: tuple[JsonValue, ...] = ()
    expected: JsonValue
    """A returned tuple equals a list, and floats may differ in the ninth digit."""


class TestsSettings(Record):
    """Python code must pass every hidden case and test. `answer` is a reference solution."""

    function: str = Field("", pattern=r"^\w*$")
    """The name that `cases` call."""
    cases: tuple[Case, ...] = ()
    """Each is `{"args": [...], "expected": ...}`."""
    tests: str = ""
    """Python source with `assert`s that call the reply's functions by name."""
    seconds: PositiveFloat = 10
    """For all cases and tests together."""
    memory_mb: PositiveInt = 1024

    @model_validator(mode="after")
    def _tests_something(self) -> "TestsSettings":
        if not self.cases and not self.tests.strip():
            raise ValueError("give `cases` or `tests`")
        if self.cases and not self.function:
            raise ValueError("`cases` need `function`, the name to call")
        return self


class FunctionSettings(Record):
    """Your own Python function grades the reply, in the sandbox."""

    source: str = Field(min_length=1)
    """Defines `grade(reply, answer)`, which returns a bool or a number from 0 to 1."""
    seconds: PositiveFloat = 10
    memory_mb: PositiveInt = 1024
