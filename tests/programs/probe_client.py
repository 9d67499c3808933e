"""Calls the tool of `tuirec probe --mcp` through the official SDK, directly and through another probe."""

import asyncio
import os

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import TextContent

SERVER = ["probe", "--mcp", "--label=A"]
FRONT = ["probe", "--mcp", "--name", "front", "--", "tuirec"]


async def main() -> None:
    for arguments in (SERVER, FRONT + SERVER):
        for mode in ("legacy", "auto", "2026-07-28"):
            server = StdioServerParameters(command="tuirec", args=arguments, env=dict(os.environ))
            async with Client(stdio_client(server), mode=mode) as client:
                assert (client.protocol_version == "2026-07-28") == (mode != "legacy"), mode
                assert [tool.name for tool in (await client.list_tools()).tools] == ["argv"]
                [block] = (await client.call_tool("argv", {})).content
                assert isinstance(block, TextContent) and "--label=A" in block.text
    print("all connect")


asyncio.run(main())
