"""Options that mean the same in every command that calls a model."""

from typing import Annotated

import typer


def _option(flag: str, metavar: str, help_: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, metavar=metavar, help=help_)
    return option


BaseUrl = Annotated[str | None, _option("--base-url", "URL", "An OpenAI-compatible server.")]
Price = Annotated[
    str | None,
    _option("--price", "IN,OUT", "US dollars per million tokens. A third figure is cached input."),
]
ApiKeyEnv = Annotated[
    str | None,
    _option("--api-key-env", "NAME", "The variable that holds the key. A base URL gets no other."),
]
Client = Annotated[
    str | None,
    _option("--client", "NAME", "litellm, light (the default with a base URL) or local."),
]
Timeout = Annotated[
    float | None, _option("--timeout", "SECONDS", "The wait for one attempt.  [default: 600]")
]
Concurrency = Annotated[
    int | None, _option("--concurrency", "N", "Most calls at once to a provider.  [default: 16]")
]
Judge = Annotated[
    str | None, _option("--judge-model", "MODEL", "The judge, for graders that need one.")
]
JudgeBaseUrl = Annotated[str | None, _option("--judge-base-url", "URL", "The judge's server.")]
JudgePrice = Annotated[str | None, _option("--judge-price", "IN,OUT", "The judge's price.")]
JudgeApiKeyEnv = Annotated[
    str | None, _option("--judge-api-key-env", "NAME", "The variable with the judge's key.")
]
UnsafeNoSandbox = Annotated[
    bool,
    typer.Option(
        "--unsafe-no-sandbox", help="Run model-written code even where there is no sandbox."
    ),
]
BudgetUsd = Annotated[float | None, _option("--budget-usd", "X", "Spend at most this in all.")]
BudgetTokens = Annotated[
    int | None, _option("--budget-tokens", "N", "Use at most this many tokens, in and out.")
]
BudgetCalls = Annotated[
    int | None, _option("--budget-calls", "N", "Make at most this many calls, retries included.")
]
