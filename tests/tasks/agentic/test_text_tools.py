import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalresearch.core.calls import Message, Reply, Request, ToolCall, ToolSpec
from evalresearch.core.text_tools import as_text, read_calls, with_text_tools, write_call

READ = ToolSpec(
    name="read",
    description="Show a file.",
    parameters={"properties": {"path": {"type": "string"}}, "required": ["path"]},
)


def read(text):
    return [(call.name, json.loads(call.arguments)) for call in read_calls(text, [READ])]


@pytest.mark.parametrize(
    "text",
    [
        'Let me look.\n<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>',
        '<tool_call>\n{"name": "read", "arguments": {"path": "a"}}',
        '<tool_call>[{"name": "read", "arguments": {"path": "a"}}]</tool_call>',
        '```json\n{"tool": "read", "args": {"path": "a"}}\n```',
        '{"name": "read", "path": "a"}',
        '{"type": "function", "function": {"name": "read", "arguments": "{\\"path\\": \\"a\\"}"}}',
        "{'name': 'read', 'parameters': {'path': 'a'}}",
        "I will call it:\nread(path='a')",
        '`read("a")`',
        '<think>read("b")\n</think>\nread("a")',
        'read("a")\n<tool_response>invented</tool_response>\nread("b")',
    ],
)
def test_the_ways_that_models_write_a_call_are_read(text):
    assert read(text) == [("read", {"path": "a"})]


@pytest.mark.parametrize(
    "text", ['{"name": "Ada", "age": 36}', 'I used read("a") and got 4.', "read(path)", "Answer: 4"]
)
def test_an_answer_is_not_taken_for_a_call(text):
    assert read(text) == []


def test_a_broken_tagged_call_is_kept_so_that_the_model_hears_of_it():
    [call] = read_calls('<tool_call>{"name": "read", "arguments": {"path": </tool_call>', [READ])
    assert call.name == "read"
    with pytest.raises(ValueError):
        json.loads(call.arguments)


MARKUP = st.sampled_from(["<tool_call>", "</tool_call>", "<tool_response>", "</think>", "read("])
TEXT = st.lists(st.text(max_size=8) | MARKUP | st.sampled_from("{}\"':,)\n")).map("".join)


@given(st.lists(TEXT, min_size=1, max_size=3))
def test_written_calls_are_read_back_whatever_they_hold(paths):
    calls = [ToolCall(name="read", arguments=json.dumps({"path": path})) for path in paths]
    assert read("\n".join(map(write_call, calls))) == [("read", {"path": p}) for p in paths]


@given(TEXT)
def test_no_text_breaks_the_reader(text):
    assert all(call.id for call in read_calls(text, [READ]))


def test_a_conversation_becomes_alternating_text_with_each_call_once():
    call = ToolCall(id="1", name="read", arguments='{"path": "a"}')
    messages = [
        Message(role="system", content="Be brief."),
        Message(role="user", content="Go."),
        Message(role="assistant", tool_calls=[call, call]),
        *[Message(role="tool", content="A", tool_call_id="1")] * 2,
        Message(role="assistant", content='read("a")', tool_calls=[call]),
    ]
    request = as_text(Request(messages=messages, tools=[READ], max_tokens=9))
    assert not request.tools
    assert [m.role for m in request.messages] == ["system", *["user", "assistant"] * 2]
    assert "Be brief." in request.messages[0].content
    assert "- read(path: string): Show a file." in request.messages[0].content
    assert [len(read(m.content)) for m in request.messages[2::2]] == [2, 1]


async def test_a_wrapped_model_returns_native_calls_without_its_invented_results():
    async def ask(request):
        return Reply(text='read("a")\n<tool_response>invented')

    request = Request(messages=[Message(role="user")], tools=[READ], max_tokens=9)
    reply = await with_text_tools(ask)(request)
    assert (reply.text, reply.tool_calls[0].name) == ('read("a")', "read")
