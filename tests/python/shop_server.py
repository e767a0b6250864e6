"""An MCP server with one tool, on standard input and output."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def buy(amount: int) -> str:
    return f"bought for {amount}"


server.run()
