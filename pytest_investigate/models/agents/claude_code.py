"""Claude Code, as of 2.1.358."""

import json
from pathlib import Path
from typing import Any

from pytest_investigate.models.adapter import count, messages_tokens
from pytest_investigate.models.agents.mcp import NAME, ToolServer
from pytest_investigate.models.agents.program import Account, Program
from pytest_investigate.models.seats import Seat

# Not --bare, which also turns off signing in. The user's own settings may say how they sign in.
_ARGUMENTS = [
    "--print",
    "--verbose",
    "--output-format=stream-json",
    "--tools=",
    "--strict-mcp-config",
    f"--allowedTools=mcp__{NAME}",
    "--permission-mode=dontAsk",
    "--setting-sources=user",
    "--disable-slash-commands",
    "--no-session-persistence",
]
_ENVIRONMENT = {
    # Or `@path` in a claim or in the source would bring in that file, from anywhere on the disk.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
_LONGEST_CALL_MS = 86_400_000


class ClaudeCode(Program):
    key_variable = "ANTHROPIC_API_KEY"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    login = "auth login"

    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        ours = {
            "type": "http",
            "url": server.url,
            "headers": {"Authorization": f"Bearer {server.token}"},
            "timeout": _LONGEST_CALL_MS,  # A probe has its own limit.
        }
        servers = system.with_name("mcp.json")  # A file, since any user can see a command line.
        servers.write_text(json.dumps({"mcpServers": {NAME: ours}}), "utf-8")
        environment = {**_ENVIRONMENT, "MCP_TOOL_TIMEOUT": str(_LONGEST_CALL_MS)}
        if seat.base_url:
            environment["ANTHROPIC_BASE_URL"] = seat.base_url.rstrip("/").removesuffix("/v1")
        # The `env` of the user's settings outranks the environment, and these settings outrank theirs.
        settings = json.dumps({"disableAllHooks": True, "env": _ENVIRONMENT})
        files = [f"--mcp-config={servers}", f"--system-prompt-file={system}"]
        return [*_ARGUMENTS, f"--model={seat.model}", f"--settings={settings}", *files], environment

    def read(self, event: dict[str, Any], account: Account) -> None:
        match event:
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                account.foreign_tool = next((str(each) for each in tools if not _is_ours(each)), "")
            case {"type": "system", "subtype": "api_retry"}:
                error = f"{event.get('error')}, status {event.get('error_status')}"
                account.failed(error, pause=count(event, "retry_delay_ms") / 1000)
            case {"type": "assistant", "error": str(kind)}:
                account.error = kind
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                account.recovered()
                if any(isinstance(block, dict) and block.get("type") == "tool_use" for block in blocks):
                    account.models.append(model)
            case {"type": "result"}:
                account.has_ended = True
                account.tokens = messages_tokens(event.get("usage"))
                if event.get("is_error"):
                    words = event.get("result") or event.get("errors") or event.get("subtype")
                    account.error = f"{words} [{account.error}]" if account.error else str(words)


def _is_ours(tool: Any) -> bool:
    return str(tool).startswith(f"mcp__{NAME}__")
