"""The lab's tools over MCP's streamable HTTP."""

import json
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from evalresearch import __version__
from evalresearch.servers.session import MAX_BODY_BYTES, Session

_INSTRUCTIONS = (
    "A lab in which you build an evaluation suite. Call brief first. Add tasks, pilot them, read "
    "the trials, audit and repair; then review and freeze, which ends the episode."
)


async def answer(session: Session, scope: Scope, receive: Receive, send: Send) -> None:
    """Each request stands alone, since all the state is in the lab."""

    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(name=spec.name, description=spec.description, input_schema=spec.parameters)
            for spec in session.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await session.call(call.name, call.arguments)
        text = types.TextContent(type="text", text=json.dumps(result))
        return types.CallToolResult(content=[text], is_error="error" in result)

    server: Server[Any] = Server(
        "evalresearch",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(
        server, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
