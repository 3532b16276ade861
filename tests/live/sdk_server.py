"""An MCP server on the Python SDK: sdk_server.py [PORT]. With a port it serves HTTP, and otherwise stdio."""
import sys
from datetime import date
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field

server = MCPServer("shop")


class Item(BaseModel):
    code: str = Field(pattern=r"\d{3}-[a-z]+")
    count: int = 1
    parts: list["Item"] = []


@server.tool()
async def order(items: list[Item], context: Context, speed: Literal["slow", "fast"] = "slow", day: date | None = None) -> str:
    """Orders some items."""
    await context.report_progress(1, 2)
    return f"{sum(item.count + len(item.parts) for item in items)} pieces, {speed}, on {day}"


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")
