"""Codex, as of 0.177.3. It has no one switch for its own tools, so each is turned off by name."""

import json
from pathlib import Path
from typing import Any

from pytest_investigate.models.adapter import Tokens, count
from pytest_investigate.models.agents.mcp import NAME, ToolServer
from pytest_investigate.models.agents.program import Account, Program
from pytest_investigate.models.seats import Seat

_TOKEN_VARIABLE = "INVESTIGATE_MCP_TOKEN"
_ARGUMENTS = [
    "exec",
    "--json",
    "--ephemeral",
    "--skip-git-repo-check",
    "--ignore-user-config",
    "--ignore-rules",
    "--sandbox=read-only",
]
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "daemon_auto_start",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
)
_SETTINGS: dict[str, Any] = {
    "agents.enabled": False,
    "approval_policy": "never",
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "skills.bundled.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
    **{f"features.{name}": False for name in _FEATURES_OFF},
    f"mcp_servers.{NAME}.bearer_token_env_var": _TOKEN_VARIABLE,
    f"mcp_servers.{NAME}.default_tools_approval_mode": "approve",
    # Or the model would have to search for our tools, and would see only what its script prints of them.
    f"mcp_servers.{NAME}.omit_tools_from": ["deferred", "code_mode"],
    f"mcp_servers.{NAME}.required": True,
    f"mcp_servers.{NAME}.tool_timeout_sec": 86_400,  # A probe has its own limit.
}


class Codex(Program):
    key_variable = "CODEX_API_KEY"
    other_key_variables = ("OPENAI_API_KEY",)
    login = "login"

    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        settings = {**_SETTINGS, f"mcp_servers.{NAME}.url": server.url, "model_instructions_file": str(system)}
        if seat.base_url:
            settings["openai_base_url"] = seat.base_url
        overrides = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
        return [*_ARGUMENTS, f"--model={seat.model}", *overrides], {_TOKEN_VARIABLE: server.token}

    def read(self, event: dict[str, Any], account: Account) -> None:
        """It never says which model ran."""
        match event:
            case {"item": {"type": "command_execution" | "file_change" | "web_search" | "collab_tool_call" as kind}}:
                account.foreign_tool = kind
            case {"item": {"type": "mcp_tool_call", "server": str(server)}} if server not in (NAME, "codex"):
                account.foreign_tool = server
            case {"item": {"type": "agent_message" | "reasoning" | "mcp_tool_call"}}:
                account.recovered()
            case {"type": "error", "message": str(message)}:
                account.failed(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                account.error, account.has_ended = message, True
            case {"type": "turn.completed", "usage": usage}:
                account.error, account.has_ended = "", True
                account.tokens = Tokens(count(usage, "input_tokens"), count(usage, "output_tokens"))
