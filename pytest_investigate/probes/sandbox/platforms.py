"""The command that enforces a policy, on each platform that has one."""

import json
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from pytest_investigate.probes.sandbox.policy import Policy

#: The newest version of Landlock that is used. The tests lower it to stand in for older kernels.
HIGHEST_ABI = 11
_LAUNCH = "import sys; sys.path.append(sys.argv[1]); from sandbox.launcher import main; main(*sys.argv[2:])"


def confining_prefix(policy: Policy, private: Path) -> list[str] | None:
    """What to put before a command. ``private`` is a folder that the command cannot reach."""
    if sys.platform == "darwin":
        (private / "profile.sb").write_text(macos_profile(policy), "utf-8")
        return ["/usr/bin/sandbox-exec", "-f", str(private / "profile.sb")]
    if sys.platform != "linux":
        return None
    specs = [find_spec(name) for name in ("landlockpy", "seccompy")]
    libraries = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
    (private / "shm").mkdir()
    extras = {"libraries": libraries, "shm": str(private / "shm"), "highest_abi": HIGHEST_ABI}
    (private / "policy.json").write_text(json.dumps(asdict(policy) | extras), "utf-8")
    # Isolated and without site, so that nothing of the project's runs before the confinement.
    return [sys.executable, "-I", "-S", "-c", _LAUNCH, str(Path(__file__).parents[1]), str(private / "policy.json")]


def macos_profile(policy: Policy) -> str:
    """In this language the last matching rule wins, so deeper paths come later."""

    def subpath(path: str) -> str:
        return f"(subpath {json.dumps(path, ensure_ascii=False)})"

    reads = [(path, "allow") for path in policy.readable] + [(path, "deny") for path in policy.denied]
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        '(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))',
        '(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
        *(f"({verb} file-read-data {subpath(path)})" for path, verb in sorted(reads, key=lambda rule: len(rule[0]))),
        *(f"(allow file-read* file-write* {subpath(path)})" for path in policy.writable),
    ]
    if policy.network:
        rules.append('(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))')
        rules.append("(allow network-bind network-inbound (local ip))")
    return "\n".join(rules) + "\n"
