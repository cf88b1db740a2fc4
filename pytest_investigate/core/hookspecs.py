"""The hooks that conftests and plugins may implement."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from pytest_investigate.core.claim import Claim
    from pytest_investigate.core.finding import Finding
    from pytest_investigate.core.result import Result

hookspec = pluggy.HookspecMarker("pytest")


@hookspec(firstresult=True)
def pytest_investigate_verify(claim: Claim, workspace: Any) -> Finding | None:
    """Judge a claim that has no fresh stored verdict.

    The first result wins, and None passes the claim on; the model verifier comes last. Only
    the conftests at or above the claim file count. The hook may run on any thread.

    Read through ``workspace``, a :class:`pytest_investigate.Workspace`: the verdict is kept
    until something read that way changes. An exception fails the claim and stores nothing.
    """


@hookspec
def pytest_investigate_finalize(results: Sequence[Result], tally: Mapping[str, int]) -> None:
    """Called once when the run ends, after publishing; under xdist, on the controller."""
