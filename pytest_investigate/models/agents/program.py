"""How each coding agent is started and ended, and what its output says."""

import json
import os
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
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


class Program(ABC):
    """One start of a coding agent, and what it has said of its own work. None of that can give a verdict."""

    #: The variable from which it takes an API key, and then the others that would outrank the user's sign-in.
    key_variables: ClassVar[tuple[str, ...]]
    #: What to add to its name to sign in.
    login: ClassVar[str]

    def __init__(self) -> None:
        #: The model behind each reply that called a tool.
        self.models: list[str] = []
        self.tokens = Tokens()
        #: Its latest trouble with its model. It may still be trying again.
        self.error = ""
        #: A tool that it has or used and that is not ours, so that the footprint would miss what it read.
        self.foreign_tool = ""
        self.has_ended = False
        #: Seconds from its first failed try to its next one. Silence is not counted: its model may be thinking.
        self.retrying_for = 0.0
        self._failing_since = 0.0

    def failed(self, error: str, pause: float = 0) -> None:
        if not self.error:
            self._failing_since = time.monotonic()
        self.error = error
        self.retrying_for = time.monotonic() - self._failing_since + pause

    def recovered(self) -> None:
        self.error, self.retrying_for = "", 0

    @abstractmethod
    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        """Its arguments, and what to add to its environment. It gets the prompt on its standard input.

        ``system`` holds the system prompt, in a private folder that may take other files.
        """

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None:
        """Take in one line of its output."""


class ClaudeCode(Program):
    """As of 2.1.358."""

    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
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
            environment["ANTHROPIC_BASE_URL"] = seat.anthropic_url
        # The `env` of the user's settings outranks the environment, and these settings outrank theirs.
        settings = json.dumps({"disableAllHooks": True, "env": _CLAUDE_ENVIRONMENT})
        files = [f"--mcp-config={servers}", f"--system-prompt-file={system}"]
        return [*_CLAUDE_ARGUMENTS, f"--model={seat.model}", f"--settings={settings}", *files], environment

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                self.foreign_tool = next((it for it in map(str, tools) if not it.startswith(f"mcp__{NAME}__")), "")
            case {"type": "system", "subtype": "api_retry"}:
                error = f"{event.get('error')}, status {event.get('error_status')}"
                self.failed(error, pause=count(event, "retry_delay_ms") / 1000)
            case {"type": "assistant", "error": str(kind)}:
                self.error = kind
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                self.recovered()
                if any(isinstance(block, dict) and block.get("type") == "tool_use" for block in blocks):
                    self.models.append(model)
            case {"type": "result"}:
                self.has_ended = True
                self.tokens = messages_tokens(event.get("usage"))
                if event.get("is_error"):
                    words = event.get("result") or event.get("errors") or event.get("subtype")
                    self.error = f"{words} [{self.error}]" if self.error else str(words)


class Codex(Program):
    """As of 0.177.3. It has no one switch for its own tools, so each is turned off by name."""

    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY")
    login = "login"

    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        settings = {**_CODEX_SETTINGS, f"mcp_servers.{NAME}.url": server.url, "model_instructions_file": str(system)}
        if seat.base_url:
            settings["openai_base_url"] = seat.base_url
        overrides = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
        return [*_CODEX_ARGUMENTS, f"--model={seat.model}", *overrides], {_CODEX_TOKEN_VARIABLE: server.token}

    def read(self, event: dict[str, Any]) -> None:
        """It never says which model ran."""
        match event:
            case {"item": {"type": "command_execution" | "file_change" | "web_search" | "collab_tool_call" as kind}}:
                self.foreign_tool = kind
            case {"item": {"type": "mcp_tool_call", "server": str(server)}} if server not in (NAME, "codex"):
                self.foreign_tool = server
            case {"item": {"type": "agent_message" | "reasoning" | "mcp_tool_call"}}:
                self.recovered()
            case {"type": "error", "message": str(message)}:
                self.failed(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.error, self.has_ended = message, True
            case {"type": "turn.completed", "usage": usage}:
                self.error, self.has_ended = "", True
                names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
                self.tokens = Tokens(*(count(usage, name) for name in names))


#: Leads the process group, and kills it when its input closes. That happens even if we are killed.
_WATCHDOG = ("/bin/sh", "-c", "read -r _; kill -KILL 0")


class Process:
    """A program that cannot outlive us, and neither can its children.

    ``on_line`` gets each line of the output in another thread, and then None.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        prompt: Path,
        on_line: Callable[[bytes | None], None],
    ) -> None:
        self._errors = prompt.with_name("stderr")
        self._killing = threading.Lock()
        self._is_killed = False
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, env={}, process_group=0)
        try:
            with prompt.open("rb") as given, self._errors.open("wb") as errors:
                self._program = subprocess.Popen(
                    command,
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=folder,
                    env=environment,
                    process_group=self._watchdog.pid,
                )
        except BaseException:
            self._watchdog.communicate()
            raise
        threading.Thread(target=self._read, args=(on_line,), daemon=True).start()
        threading.Thread(target=self._wait, daemon=True).start()

    def kill(self) -> None:
        """Only once: when the watchdog is gone, its number may become another's."""
        with self._killing:
            if not self._is_killed:
                self._is_killed = True
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._watchdog.pid, signal.SIGKILL)
                self._program.kill()
                self._watchdog.communicate()

    def exit_code(self) -> int:
        return self._program.wait()

    def complaints(self) -> str:
        return self._errors.read_text("utf-8", "replace")

    def _wait(self) -> None:
        """A child that it leaves behind would keep the output open."""
        self._program.wait()
        self.kill()

    def _read(self, on_line: Callable[[bytes | None], None]) -> None:
        assert self._program.stdout
        with self._program.stdout as lines:
            for line in lines:
                on_line(line)
        self._program.wait()
        on_line(None)
