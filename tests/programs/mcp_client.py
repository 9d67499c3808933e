"""Records, breaks, reviews and accepts a test through the official SDK. The argument is the test TUI."""

import asyncio
import base64
import json
import os
import shlex
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import ImageContent, TextContent

TOOLS = {"start", "run_steps", "screen", "list", "close", "replay", "review", "stabilize", "audit_log", "more"}


class Agent:
    def __init__(self, session: ClientSession) -> None:
        self.session = session

    async def call(self, tool: str, *, fails: bool = False, **arguments: object) -> str:
        """The reply's text, or a picture in Base64."""
        result = await self.session.call_tool(tool, arguments)
        assert bool(result.is_error) == fails, result
        block = result.content[0]
        if isinstance(block, ImageContent):
            return block.data
        assert isinstance(block, TextContent), block
        return block.text


def build(program: str, quirks: str) -> None:
    app = Path("app")
    app.write_text(f"#!/bin/sh\nQUIRKS={quirks} exec {shlex.quote(program)}\n")
    app.chmod(0o755)


async def record(agent: Agent) -> None:
    assert "> apples" in await agent.call("start", name="s", command=["./app"], size="60x10")
    assert "> pears" in await agent.call("run_steps", name="s", steps="key j")
    assert "did you mean `key`" in await agent.call("run_steps", fails=True, name="s", steps="kye j")
    assert "> pears" in await agent.call("run_steps", fails=True, name="s", steps="expect plums")
    assert json.loads(await agent.call("screen", name="s", format="json"))["cols"] == 60
    assert base64.b64decode(await agent.call("screen", name="s", format="png")).startswith(b"\x89PNG")
    assert json.loads(await agent.call("list"))["sessions"][0]["state"] == "running"
    assert "exit status 0" in await agent.call("run_steps", name="s", steps="key q")
    assert "the recording s" in await agent.call("close", name="s", labels=["agent"])


async def review(agent: Agent, program: str) -> None:
    assert "1 same" in await agent.call("replay")
    build(program, "text")
    assert "1 different" in await agent.call("replay")
    assert "text differs" in await agent.call("review")
    assert "accepted" in await agent.call("review", accept_all=True)
    assert "1 same" in await agent.call("replay")
    build(program, "")
    assert "1 different" in await agent.call("replay")

    entries = (await agent.call("audit_log")).splitlines()
    assert len(entries) == 6 and entries[-1].endswith("session: s [agent]"), entries
    assert "text differs" in await agent.call("audit_log", id=entries[0].split()[0])


async def main(program: str) -> None:
    server = StdioServerParameters(command="tuirec", args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        assert {tool.name for tool in tools} >= TOOLS and all(tool.description for tool in tools)
        build(program, "")
        await record(Agent(session))
        await review(Agent(session), program)
    print("all tools work")


asyncio.run(main(sys.argv[1]))
