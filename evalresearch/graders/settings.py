"""The settings of each kind of grader. Their docstrings are what `describe` shows researchers."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from evalresearch.core.records import Record
from evalresearch.core.tasks import Spec


class TextSettings(Record):
    strict: bool = False
    """Demand the bare answer: any cue, sentence, markdown or code fence around it fails."""


class ExactSettings(TextSettings):
    """The final answer is the key, apart from case, spacing, markdown, quotes and a full stop."""

    accept: tuple[str, ...] = ()
    """Further answers that are right."""
    case_sensitive: bool = False
    """Tell "abc" from "ABC"."""


class NumericSettings(TextSettings):
    """The final answer has the key's value. Separators, currency signs and units are ignored."""

    tolerance: NonNegativeFloat = 0
    """The largest difference from the key that passes."""
    relative_tolerance: NonNegativeFloat = 0
    """The same as a share of the key. The wider of the two applies."""


class ChoiceSettings(TextSettings):
    """The final answer names one of `choices`, by letter or text. The key is a letter or a text."""


class MathSettings(TextSettings):
    """The final answer is mathematically equal to the key, which is LaTeX or plain notation."""


class LiteralSettings(TextSettings):
    """The final answer is a Python literal equal to the key, such as `[1, 'a']`."""


class JsonSettings(TextSettings):
    """The last JSON value in the reply equals the key, whatever the order of its fields."""

    ordered: bool = True
    """Whether the order of lists matters."""
    case_sensitive: bool = True
    """Whether the case of string values matters."""
    partial: bool = False
    """Score an object by its share of right fields. Extra fields count as wrong ones."""


class SchemaSettings(TextSettings):
    """The last JSON value in the reply fits a JSON Schema. Give a valid example as `solution`."""

    json_schema: dict[str, Any] = Field(alias="schema")
    """The schema. A `$ref` may point only inside it."""


class Count(Record):
    """A range with both ends included. A bare number means exactly that many."""

    min: NonNegativeInt = 0
    max: NonNegativeInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, value: Any) -> Any:
        return {"min": value, "max": value} if isinstance(value, int) else value


class ConstraintsSettings(Record):
    """The whole reply obeys every given constraint. Give a reply that does as `solution`."""

    words: Count | None = None
    """A count is a number, or a range such as {"min": 3, "max": 5}."""
    sentences: Count | None = None
    lines: Count | None = None
    """Blank ones are not counted."""
    paragraphs: Count | None = None
    bullets: Count | None = None
    """Lines that begin with -, * or •."""
    include: tuple[str, ...] = ()
    """Words, phrases or marks that must appear. Words match whole, in any case."""
    exclude: tuple[str, ...] = ()
    """Those that must not, such as "very" or ","."""
    occurrences: dict[str, Count] = {}
    """How often each of these must appear."""
    starts_with: str = ""
    ends_with: str = ""
    case: Literal["lower", "upper"] | None = None
    """Either "lower" or "upper", for every letter."""
    pattern: str = ""
    """A regular expression that must be found in the reply."""
    partial: bool = False
    """Score the share of constraints met, instead of all or nothing."""

    @model_validator(mode="after")
    def _constrains(self) -> Self:
        if not self.plain().keys() - {"partial"}:
            raise ValueError("give at least one constraint")
        return self


class CallsSettings(Record):
    """The reply makes the key's function calls and no other: natively, as JSON or as Python.

    The key is `[{"name": "f", "arguments": {"x": 1}}]`, or `[]` for no call. To accept several
    values write `{"f": {"x": [1, 2], "unit": ["m", ""]}}`, where "" makes an argument optional.
    """

    ordered: bool = False
    """Whether the order of the calls matters."""


class JudgeSettings(Record):
    max_tokens: PositiveInt = 2048
    """The judge's output cap. A judge that reaches it leaves the trial ungraded."""


class RubricSettings(JudgeSettings):
    """A judge model checks each criterion. The score is the share that the reply meets."""

    criteria: tuple[str, ...] = Field(min_length=1)
    """Statements that are true of a good reply."""


class MatchThenJudgeSettings(JudgeSettings):
    """A reply that `match` passes is right. A judge model compares any other with the key."""

    match: Spec = Spec(kind="exact")
    """The free first stage: exact, numeric, choice, math, literal or json, with its settings."""


class RecordedSettings(Record):
    """Takes the verdict that was stored with a recorded reply."""
