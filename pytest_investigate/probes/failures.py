"""Telling a command's answer from a crash inside it, and from a failure that comes from where it ran."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pytest_investigate.core.probe import FailedStage, Output, pieces
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.probes import harness
from pytest_investigate.probes.interpreter import OwnCode

#: The shell's name for itself, so that its own complaints can be told from a command's output.
SHELL_NAME = "investigate-probe"

_PYTHON_MODULE = re.compile(r"(?:Error: |python[\d.]*: )No module named '?([\w.]+)")
_NODE_MODULE = re.compile(r"""(?:Cannot find (?:module|package)|Failed to resolve import) ['"]([^'"]+)['"]""")
_DENIED = re.compile(
    r"\[Errno (?:1|13|30)\]|\(os error (?:1|13|30)\)|\bE(?:ACCES|PERM|ROFS)\b[:' ]"
    r"|(?i:: (?:permission denied|operation not permitted|read-only file system)\b)|[(](?:Permission denied)[)]"
    r"|unable to open database file|attempt to write a readonly database|Invalid cross-device link"
)
#: What tools write beside the source, whatever the environment tells them.
_CACHE = re.compile(
    r"node_modules/\.|\.timestamp-|\.tsbuildinfo|Cargo\.lock|\btarget\b|\b(?:coverage|htmlcov)\b|_cache\b"
)
_NO_NETWORK = re.compile(
    r"(?i)temporary failure in name resolution|name or service not known|could(?: not|n't) (?:resolve host|connect to)"
    r"|network is unreachable|failed to lookup address|dns error|getaddrinfo E[A-Z_]+"
    r"|(?:connect|listen) E(?:ACCES|PERM)"
    r"|failed to establish a new connection|urlopen error \[Errno|network connectivity is disabled"
    r"|(?:offline mode|--offline was specified)|socket: permission denied|network was disabled"
)
_NO_PROGRAM = re.compile(
    rf"^(?:{SHELL_NAME}|(?:/\S+/)?(?:ba|da)?sh|\S+\.sh): .*not found$|^(?:/usr/bin/)?env: .*No such file or directory"
    r"|: command not found$"
    r"|failed to run command|\bspawn(?:Sync)? \S+ ENOENT|bad interpreter|error while loading shared libraries"
    r"|cannot open shared object file|^xargs: \S+: No such file or directory|^make.*: No such file or directory$"
)
_NOT_STARTED = re.compile(r"(?s)in _execute_child\n.{0,300}?(FileNotFoundError: \[Errno 2\] [^\n]*: '[^/'\n]+')")
_UNREAD_HISTORY = re.compile(r"^fatal: (?:not a git repository|detected dubious ownership)")
_LONGEST_LINE = 2000

_INSTALL_PYTHON = "Install it in the project's environment, or name that with `probes.python` in investigate.yaml"
_INSTALL_NODE = "Install the project's packages, and list any folder outside it in `probes.read` in investigate.yaml"
_INSTALL_PROGRAM = "Put it on PATH; `probes.python` and `probes.read` in investigate.yaml name what lies elsewhere"
_ALLOW_NETWORK = "Set `probes.network` in investigate.yaml to allow it"
_ALLOW_PATH = (
    "A probe writes only in $TMPDIR. In investigate.yaml, `probes.read` lists more paths to read, "
    "`probes.network` allows sockets, and `probes.sandbox` turns confinement off"
)
_COMPOUND = re.compile(r"[|;&`\n]|[$<>]\(|2>")
_PROGRAM = re.compile(
    r"(?:^|[|;&`\n({)])\s*(?:(?:if|then|else|elif|do|while|until|time|!|\w+=[^\s$`]*)\s+)*"
    r"([\w./][\w./+-]*)(?![^\s|;&`)<>])"
)
#: These would see the function that watches a program, instead of the program.
_LOOKS_AT_PROGRAMS = re.compile(r"\$!|(?:^|[|;&`\n(])\s*(?:type|command -[vV]|declare -[fF]|compgen|jobs|kill %)")
_READS_STATUS = re.compile(r"\$\?|PIPESTATUS|\|\||(?:^|[;\n(])\s*(?:if|while|until|!)\s")
#: The statuses with which these answer "no". Any other status is trouble.
_ANSWERS = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "rg", "git", "diff", "cmp", "which", "pgrep", "expr"), 1),
    "find": 1,
    "xargs": 123,
    "timeout": 124,
}
_SEARCHERS = ("grep", "egrep", "fgrep", "rg")
CANNOT_RUN = (126, 127)
_CLOSED_PIPE = 141
_WARNING = re.compile(r"(?im)^.*warn(?:ing)?\b.*(?:\n[ \t].*)*\n?")
_PYTHON_CRASH = re.compile(r'(?m)^(?:Traceback \(most recent call last\):|  File ".*", line \d+)\n(?: .*\n)*(\w.*)')
_CRASHES = (
    re.compile(r"(?m)^(\w*(?:Error|Exception)\b.*)\n(?:.*\n){0,12}?\s+at .*:\d+"),  # Node and Java
    re.compile(r"(?m)^(thread 'main'.* panicked at .*|panic: .*|fatal: .*|Segmentation fault.*|Fatal Python error.*)"),
    re.compile(r"(?m)^(\S+:\d+:in .*\(\w+Error\)|Can't locate \S+ in @INC.*|PHP Fatal error.*)"),
    re.compile(r"(?m)^(\S*python[\d.]*: No module named .*|ERROR collecting .*|.* Interrupted: \d+ errors? during .*)"),
)
_UNREAD_INPUT = re.compile(
    r"(?m)^[\w./-]+: (?! ).*(?:No such file or directory|Permission denied|Is a directory|Not a directory).*"
)


@dataclass(frozen=True)
class Cause:
    what: str
    #: The line of the output that shows it.
    line: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what} ({shorten(self.line, 200)}). {self.remedy}"


def denial(paths: Sequence[str]) -> str:
    """What to say of a command that tried to read files that stay on this machine."""
    names = shorten(", ".join(paths), 200)
    return (
        f"was denied {names}, because what git ignores or keeps private stays on this machine. "
        "List it under `probes.read` in investigate.yaml, or leave it out, as `git grep` does"
    )


def was_denied_a_cache(output: str) -> bool:
    """Cargo names the path a few lines before the reason."""
    for found in islice(_DENIED.finditer(output), 20):
        before = output[max(0, found.start() - 1000) : found.start()].split("\n")
        lines = before[-4:] if "os error" in found[0] else before[-1:]
        if _CACHE.search("\n".join(lines) + output[found.start() : found.end() + 500].partition("\n")[0]):
            return True
    return False


def find_cause(output: str, own: OwnCode) -> Cause | None:
    """What the environment lacked, going by the complaints in the ``output`` of a command that failed."""
    lines = [line for line in output.split("\n") if len(line) < _LONGEST_LINE]
    for line in lines:
        if _NO_NETWORK.search(line):
            return Cause("needs the network", line, _ALLOW_NETWORK)
    for line in reversed(lines):
        if _DENIED.search(line) and "Warning" not in line:
            if "/socket.py" in output and "'" not in line:
                return Cause("needs a socket", line, _ALLOW_NETWORK)
            return Cause("was denied access", line, _ALLOW_PATH)
    for line in dict.fromkeys(lines):
        if (module := _PYTHON_MODULE.search(line)) and not own.has_python_module(module[1]):
            return Cause("needs a Python module that is not installed", line, _INSTALL_PYTHON)
        if (module := _NODE_MODULE.search(line)) and not own.has_node_module(module[1]):
            return Cause("needs a package that is not installed", line, _INSTALL_NODE)
        if _NO_PROGRAM.search(line):
            return Cause("needs a program that is not installed", line, _INSTALL_PROGRAM)
        if _UNREAD_HISTORY.search(line):
            return Cause("needs git's history", line, "Run it in a clone; `probes.read` lists more paths to read")
    if started := _NOT_STARTED.search(output):
        return Cause("needs a program that is not installed", started[1], _INSTALL_PROGRAM)
    return None


def watch(command: str) -> str:
    """Bash to put before ``command``, on its first line, so that its failing programs leave notes."""
    if not _COMPOUND.search(command) or _LOOKS_AT_PROGRAMS.search(command):
        return ""
    names = dict.fromkeys(_PROGRAM.findall(command))
    return f"eval {shlex.quote(harness.source('stages.sh'))}; _watch {shlex.join(names)}; "


def failed_stages(notes: Mapping[str, str], clean: Callable[[str], str]) -> tuple[FailedStage, ...]:
    stages = []
    for name, note in notes.items():
        match note.split("\0"):
            case [errors, status, program, *arguments, ""] if status.isdecimal() and "." not in name:
                said = None if errors == "shown" else clean(notes.get(f"{name}.said", ""))
                stages.append(FailedStage((program, *arguments), int(status), said, merged=errors != "apart"))
    return tuple(stages)


def reads_status(command: str) -> bool:
    """Whether the author expects that something in it may fail."""
    return bool(_READS_STATUS.search(command))


def find_crash(command: str, output: Output, recorded: str, folder: Path) -> str | None:
    """What shows that a program died or could not read its input, unless that is what was ``recorded``."""
    for stage in output.stages:
        if stage.status == _CLOSED_PIPE:
            continue
        said = output if stage.said is None else stage.said
        for error in _error_lines(said, _program(stage)):
            if not _is_expected(error, command, recorded):
                return _describe(error, f"`{_program(stage)}`")
        if stage.status in CANNOT_RUN:
            return f"`{_program(stage)}` could not run"
        if 128 < stage.status < 160 and _program(stage) != "timeout":
            return f"`{_program(stage)}` was killed by signal {stage.status - 128}"
        if missing := _missing_operand(stage, folder):
            return f"`{_program(stage)}` could not read its input: {missing} does not exist"
    if output.crashed and output.exit_code == 0:
        return f"`{output.crashed[0]}` failed inside a script that hides its errors; let them be shown"
    # What the shell itself could not open, and programs that others started, leave no note.
    suspect = output.exit_code != 0 or _COMPOUND.search(command)
    for error in _error_lines(output, SHELL_NAME) if suspect else _UNREAD_INPUT.findall(output):
        if not _is_expected(error, command, recorded):
            return _describe(error, "a part of it")
    return None


def find_lost_failure(command: str, output: Output, recorded: str, errors: Callable[[], str]) -> str | None:
    """A failure with no sign of a crash may be an answer, as a linter's is. It is not if nothing else came of it.

    ``errors`` gives the standard error of the whole command, at the price of running it again.
    """
    for stage in () if reads_status(command) else output.stages:
        if is_harmless(stage) or stage.status == output.exit_code:
            continue
        if stage.said is None:
            said = "" if output.split() == recorded.split() else errors()
        else:
            said = "" if stage.merged else stage.said
        said = _WARNING.sub("", said)
        if "BrokenPipe" in said + (stage.said or "") or (said.strip() and _is_expected(said, "", recorded)):
            continue
        if said.strip() or not recorded.strip("0 \n"):
            complaint = f": {shorten(said, 200)}" if said.strip() else ""
            return f"`{_program(stage)}` exited with {stage.status}{complaint}. If it should, add `|| true` after it"
    return None


def is_harmless(stage: FailedStage) -> bool:
    """Whether it only answered "no", or wrote to a closed pipe, as before `| head`."""
    return _program(stage) in _SEARCHERS or stage.status in (_ANSWERS.get(_program(stage)), _CLOSED_PIPE)


def _program(stage: FailedStage) -> str:
    return posixpath.basename(stage.arguments[0])


def _describe(error: str, who: str) -> str:
    what = "could not read its input" if _UNREAD_INPUT.match(error) else "failed"
    return f"{who} {what}: {shorten(error.removeprefix(SHELL_NAME + ': '), 200)}"


def _error_lines(said: str, program: str) -> Iterator[str]:
    """The lines that show that a program crashed or could not read its input."""
    said = "\n".join(line[:1000] for line in said.split("\n"))
    # Of chained exceptions, the last is the one that ended it.
    errors = [*_PYTHON_CRASH.findall(said)[-1:], *_UNREAD_INPUT.findall(said)]
    errors += [error for pattern in _CRASHES for error in pattern.findall(said)[:1]]
    if program in (*_ANSWERS, SHELL_NAME, "awk", "sed", "jq", "cat", "ls", "sort", "wc"):
        errors += re.findall(rf"(?m)^{program}: (?!warning|.*binary file matches).*", said)
    return (error for error in errors if not re.search("BrokenPipe|Broken pipe|EPIPE|Terminated", error))


def _is_expected(error: str, command: str, recorded: str) -> bool:
    """The recorded output is that very error, or the command looks for it."""
    error = squeeze(error)
    exception = re.match(r"(?:\w+\.)*(\w+(?:Error|Exception))\b", error)
    if exception and re.search(rf"\b(?:grep|rg)\b[^|;]*\b{exception[1]}", command):
        return True
    if error in squeeze(recorded) or (exception and (exception[1] in recorded or "Traceback" in recorded)):
        return True
    # A word or two could be in the message by chance.
    telling = [piece for piece in pieces(recorded) if len(piece.split()) > 2 or error.startswith(piece)]
    return any(piece in error and re.search(r"[^\W\d]{3}", piece) for piece in telling)


def _missing_operand(stage: FailedStage, folder: Path) -> str | None:
    """`grep -s` says nothing about what it could not read."""
    options = [word for word in stage.arguments[1:] if word.startswith("-")]
    quiet = any(re.fullmatch(r"-[a-zA-Z]*s[a-zA-Z]*|--no-messages", option) for option in options)
    if _program(stage) not in _SEARCHERS or stage.status < 2 or not quiet:
        return None
    operands = [word for word in stage.arguments[1:] if not word.startswith("-") and not word.isdecimal()]
    return next((word for word in operands[1:] if not os.path.exists(folder / word)), None)
