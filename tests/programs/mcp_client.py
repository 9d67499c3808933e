"""Calls each tool of `tuirec mcp` through the official SDK. The argument is the test TUI."""

import asyncio
import base64
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def check(session, program):
    async def call(tool, fails=False, **arguments):
        result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
        assert bool(result["isError"]) == fails, result
        block = result["content"][0]
        return block["text"] if block["type"] == "text" else base64.b64decode(block["data"])

    tools = (await session.list_tools()).tools
    names = {"start", "run_steps", "screen", "list", "close", "replay", "audit_log"}
    assert {tool.name for tool in tools} == names and all(tool.description for tool in tools)

    assert "> apples" in await call("start", name="s", command=[program], size="60x10")
    assert "> pears" in await call("run_steps", name="s", steps="key j")
    assert "did you mean `key`" in await call("run_steps", fails=True, name="s", steps="kye j")
    assert "> pears" in await call("run_steps", fails=True, name="s", steps="expect plums")
    assert json.loads(await call("screen", name="s", format="json"))["cols"] == 60
    assert (await call("screen", name="s", format="png")).startswith(b"\x89PNG")
    assert json.loads(await call("list"))["sessions"][0]["state"] == "running"
    assert "exit status 0" in await call("run_steps", name="s", steps="key q")
    assert "the recording s" in await call("close", name="s", labels=["agent"])

    assert "1 same" in await call("replay")
    assert "exit status 3" in await call("replay", command=["env", "QUIRKS=exit", program])
    entries = (await call("audit_log")).splitlines()
    assert len(entries) == 3 and entries[2].endswith("session: s [agent]"), entries
    assert "exit status 0 -> exit status 3" in await call("audit_log", id=entries[0].split()[0])


async def main():
    server = StdioServerParameters(command="tuirec", args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await check(session, sys.argv[1])
    print("all tools work")


asyncio.run(main())
