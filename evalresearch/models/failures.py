"""What a failed attempt means: whether to try again, and whether it may have been billed."""

import math
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from evalresearch.core.calls import Usage

_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_hard_limit", re.I
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid)|(invalid|incorrect)[_ ]api[_ ]key", re.I)
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.I)
_SECRET_SHAPE = re.compile(r"\bsk-[\w*-]{8,}|(?<=Bearer )[\w.*-]{8,}|(?<=[?&]key=)[\w-]+")


@dataclass
class Failure(Exception):
    """One attempt failed."""

    message: str
    usage: Usage | None = None
    """What was billed; None if that is unknown, and the whole reservation is charged."""
    retry: bool = True
    fatal: bool = False
    """No call to this candidate can succeed."""
    throttled: bool = False
    retry_after_seconds: float | None = None


def http_failure(status: int, body: str, headers: Mapping[str, str]) -> Failure:
    message = f"HTTP {status}: {body}"
    # These say that the request was turned away. A 500, 502 or 504 may come from a proxy, or from
    # LiteLLM itself, after the model did the work.
    turned_away = (status < 500 and status not in (408, 499)) or status in (503, 529)
    usage = Usage() if turned_away else None
    if status == 402 or _NO_CREDIT.search(body):
        return Failure(f"{message} (add credit to the account)", usage, fatal=True)
    flagged = "moderation" in body or "flagged" in body  # OpenRouter's 403 for a single prompt.
    if status == 401 or (status == 403 and not flagged) or _BAD_KEY.search(body):
        advice = "check the key; a base URL gets one only through --api-key-env"
        return Failure(f"{message} ({advice})", usage, fatal=True)
    if status in (404, 405) or status < 400:
        advice = "check the model's name and any base URL, which usually ends in /v1"
        return Failure(f"{message} ({advice})", usage, fatal=True)
    return Failure(
        message,
        usage,
        retry=status >= 500 or status in (408, 409, 425, 429, 499),
        throttled=status in (429, 503, 529),
        retry_after_seconds=_retry_after(headers.get("retry-after")),
    )


def _retry_after(value: str | None) -> float | None:
    """Either a number of seconds or a date."""
    try:
        seconds = float(value or "")
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value or "").timestamp() - time.time()
        except ValueError:
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def scrub(message: str, key: str | None) -> str:
    """One short line without keys: providers echo them in errors, and errors are stored."""
    secrets = [v.strip() for k, v in os.environ.items() if _SECRET_NAME.search(k) and len(v) >= 8]
    for secret in sorted(filter(None, [key, *secrets]), key=len, reverse=True):
        message = message.replace(secret, "[key]")
    message = " ".join(_SECRET_SHAPE.sub("[key]", message).split())
    # The end holds our advice.
    return message if len(message) <= 500 else f"{message[:380]} … {message[-110:]}"
