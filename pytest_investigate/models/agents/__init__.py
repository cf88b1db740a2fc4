"""Coding agents as seats: the program takes the turns, and gets our tools over MCP."""
