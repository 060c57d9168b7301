"""The Chat Completions format, which both live clients speak."""

import json
from typing import Any

from evalresearch.core.calls import Message, Reply, Request, ToolCall, Usage, is_cut_off
from evalresearch.core.candidates import Candidate
from evalresearch.models.failures import Failure

# No option may change the route, or let a call cost more than was reserved for it.
_RESERVED = {
    "model", "messages", "tools", "max_tokens", "max_completion_tokens", "max_output_tokens",
    "n", "best_of", "stream", "stream_options",
}  # fmt: skip
_BROKEN_OFF = {"error", "abort", "aborted", "insufficient_system_resource", "network_error"}
_MOST_TOKENS = 10**9


def permitted(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _RESERVED}


def request_body(candidate: Candidate, request: Request) -> dict[str, Any]:
    """Everything but the request's own options, which each client passes in its own way."""
    body = permitted(candidate.options) | {
        "model": candidate.model or candidate.name,
        "messages": [_message(message) for message in request.messages],
        "max_tokens": request.max_tokens,
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": t.model_dump()} for t in request.tools]
    return body


def _message(message: Message) -> dict[str, Any]:
    body: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_call_id:
        body["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        body["content"] = message.content or None
        body["tool_calls"] = [
            {"id": call.id, "type": "function", "function": call.model_dump(exclude={"id"})}
            for call in message.tool_calls
        ]
    return body


def read_reply(body: Any, cap: int) -> Reply:
    """A usage of no tokens means that the provider gave none. Raises `Failure` for a non-reply."""
    usage = _usage(body)
    billed = usage if usage.tokens else None
    try:
        choice = body["choices"][0]
        text = _text(choice["message"].get("content") or choice["message"].get("refusal"))
        calls = tuple(map(_tool_call, choice["message"].get("tool_calls") or ()))
        # LiteLLM turns reasons that it does not know, and some cut-offs, into "stop".
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        given = (choice.get("native_finish_reason"), native, choice.get("finish_reason"))
        reasons = [str(reason) for reason in given if reason]
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Failure(f"the reply is not a chat completion: {body}", billed) from None

    empty = not (text or calls)
    # Output beyond the cap shows that this provider's cap leaves reasoning out.
    capped = usage.output_tokens
    capped -= usage.reasoning_tokens if capped > cap and not empty else 0
    truncated = any(map(is_cut_off, reasons)) or capped >= cap
    said = {reason.lower() for reason in reasons}
    if said & _BROKEN_OFF or choice.get("error") or (empty and not (said or truncated)):
        raise Failure(f"the provider broke off the reply: {choice.get('error') or reasons}", billed)
    if "content_filter" in said:
        raise Failure("the provider's content filter withheld the reply", billed, retry=False)
    reason = next(filter(is_cut_off, reasons), reasons[0] if reasons else None)
    return Reply(
        text=text, tool_calls=calls, finish_reason=reason, truncated=truncated, usage=usage
    )


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    # A cut can split a surrogate pair, and half of one cannot be encoded later.
    return str((content or "").encode(errors="replace").decode())


def _tool_call(call: Any) -> ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    return ToolCall(
        id=call.get("id") or "",
        name=call["function"]["name"],
        arguments=_text(arguments if isinstance(arguments, str) else json.dumps(arguments)),
    )


def _usage(body: Any) -> Usage:
    def count(*path: str) -> int:
        value = body
        for key in ("usage", *path):
            value = value.get(key) if isinstance(value, dict) else None
        return int(value) if isinstance(value, int | float) and 0 < value < _MOST_TOKENS else 0

    prompt, completion = count("prompt_tokens"), count("completion_tokens")
    # Some back ends report reasoning outside `completion_tokens`.
    output = max(completion, count("total_tokens") - prompt)
    if not (prompt and output):
        return Usage()
    reasoning = count("completion_tokens_details", "reasoning_tokens")
    return Usage(
        input_tokens=prompt,
        output_tokens=output,
        cached_tokens=count("prompt_tokens_details", "cached_tokens"),
        reasoning_tokens=max(reasoning, output - completion if completion else 0),
    )
