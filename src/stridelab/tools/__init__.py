"""The solvers as tools for a language model. The MCP server and `ask` both offer these."""
