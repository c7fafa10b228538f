"""The ASGI app: MCP tools, HTTP routes, authentication and the console."""
