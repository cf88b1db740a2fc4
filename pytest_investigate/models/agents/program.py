"""How each coding agent is started, and what its output says."""

import json
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pytest_investigate.models.adapter import count, messages_tokens
from pytest_investigate.models.agents.mcp import NAME, ToolServer
from pytest_investigate.models.budget import Tokens
from pytest_investigate.models.seats import Seat

# Not --bare, which also turns off signing in. The user's own settings may say how they sign in.
_CLAUDE_ARGUMENTS = [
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
_CLAUDE_ENVIRONMENT = {
    # Or `@path` in a claim or in the source would bring in that file, from anywhere on the disk.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
_LONGEST_CALL_MS = 86_400_000
_CODEX_TOKEN_VARIABLE = "INVESTIGATE_MCP_TOKEN"
_CODEX_ARGUMENTS = [
    "exec",
    "--json",
    "--ephemeral",
    "--skip-git-repo-check",
    "--ignore-user-config",
    "--ignore-rules",
    "--sandbox=read-only",
]
_CODEX_FEATURES_OFF = (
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
_CODEX_SETTINGS: dict[str, Any] = {
    "agents.enabled": False,
    "approval_policy": "never",
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "skills.bundled.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
    **{f"features.{name}": False for name in _CODEX_FEATURES_OFF},
    f"mcp_servers.{NAME}.bearer_token_env_var": _CODEX_TOKEN_VARIABLE,
    f"mcp_servers.{NAME}.default_tools_approval_mode": "approve",
    # Or the model would have to search for our tools, and would see only what its script prints of them.
    f"mcp_servers.{NAME}.omit_tools_from": ["deferred", "code_mode"],
    f"mcp_servers.{NAME}.required": True,
    f"mcp_servers.{NAME}.tool_timeout_sec": 86_400,  # A probe has its own limit.
}


@dataclass
class Progress:
    """What a program has said of its own work. None of it can give a verdict."""

    #: The model behind each reply that called a tool.
    models: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    #: Its latest trouble with its model. It may still be trying again.
    error: str = ""
    #: A tool that it has or used and that is not ours, so that the footprint would miss what it read.
    foreign_tool: str = ""
    has_ended: bool = False
    #: Seconds from its first failed try to its next one. Silence is not counted: its model may be thinking.
    retrying_for: float = 0
    _failing_since: float = 0

    def failed(self, error: str, pause: float = 0) -> None:
        if not self.error:
            self._failing_since = time.monotonic()
        self.error = error
        self.retrying_for = time.monotonic() - self._failing_since + pause

    def recovered(self) -> None:
        self.error, self.retrying_for = "", 0


class Program(ABC):
    #: The variable from which it takes an API key.
    key_variable: ClassVar[str]
    #: Other variables that would outrank the user's sign-in.
    other_key_variables: ClassVar[tuple[str, ...]]
    #: What to add to its name to sign in.
    login: ClassVar[str]

    @abstractmethod
    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        """Its arguments, and what to add to its environment. It gets the prompt on its standard input.

        ``system`` holds the system prompt, in a private folder that may take other files.
        """

    @abstractmethod
    def read(self, event: dict[str, Any], progress: Progress) -> None:
        """Take in one line of its output."""


class ClaudeCode(Program):
    """As of 2.1.358."""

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
        environment = {**_CLAUDE_ENVIRONMENT, "MCP_TOOL_TIMEOUT": str(_LONGEST_CALL_MS)}
        if seat.base_url:
            environment["ANTHROPIC_BASE_URL"] = seat.base_url.rstrip("/").removesuffix("/v1")
        # The `env` of the user's settings outranks the environment, and these settings outrank theirs.
        settings = json.dumps({"disableAllHooks": True, "env": _CLAUDE_ENVIRONMENT})
        files = [f"--mcp-config={servers}", f"--system-prompt-file={system}"]
        return [*_CLAUDE_ARGUMENTS, f"--model={seat.model}", f"--settings={settings}", *files], environment

    def read(self, event: dict[str, Any], progress: Progress) -> None:
        match event:
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                progress.foreign_tool = next((str(each) for each in tools if not _is_ours(each)), "")
            case {"type": "system", "subtype": "api_retry"}:
                error = f"{event.get('error')}, status {event.get('error_status')}"
                progress.failed(error, pause=count(event, "retry_delay_ms") / 1000)
            case {"type": "assistant", "error": str(kind)}:
                progress.error = kind
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                progress.recovered()
                if any(isinstance(block, dict) and block.get("type") == "tool_use" for block in blocks):
                    progress.models.append(model)
            case {"type": "result"}:
                progress.has_ended = True
                progress.tokens = messages_tokens(event.get("usage"))
                if event.get("is_error"):
                    words = event.get("result") or event.get("errors") or event.get("subtype")
                    progress.error = f"{words} [{progress.error}]" if progress.error else str(words)


def _is_ours(tool: Any) -> bool:
    return str(tool).startswith(f"mcp__{NAME}__")


class Codex(Program):
    """As of 0.177.3. It has no one switch for its own tools, so each is turned off by name."""

    key_variable = "CODEX_API_KEY"
    other_key_variables = ("OPENAI_API_KEY",)
    login = "login"

    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        settings = {**_CODEX_SETTINGS, f"mcp_servers.{NAME}.url": server.url, "model_instructions_file": str(system)}
        if seat.base_url:
            settings["openai_base_url"] = seat.base_url
        overrides = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
        return [*_CODEX_ARGUMENTS, f"--model={seat.model}", *overrides], {_CODEX_TOKEN_VARIABLE: server.token}

    def read(self, event: dict[str, Any], progress: Progress) -> None:
        """It never says which model ran."""
        match event:
            case {"item": {"type": "command_execution" | "file_change" | "web_search" | "collab_tool_call" as kind}}:
                progress.foreign_tool = kind
            case {"item": {"type": "mcp_tool_call", "server": str(server)}} if server not in (NAME, "codex"):
                progress.foreign_tool = server
            case {"item": {"type": "agent_message" | "reasoning" | "mcp_tool_call"}}:
                progress.recovered()
            case {"type": "error", "message": str(message)}:
                progress.failed(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                progress.error, progress.has_ended = message, True
            case {"type": "turn.completed", "usage": usage}:
                progress.error, progress.has_ended = "", True
                names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
                progress.tokens = Tokens(*(count(usage, name) for name in names))
