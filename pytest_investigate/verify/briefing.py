"""The verifier's first message, which holds enough that most claims take one request."""

from pytest_investigate.core.text import shorten
from pytest_investigate.probes.cited import ProbeRun
from pytest_investigate.repository.display import Display, block
from pytest_investigate.verify.request import Request


def brief(request: Request, display: Display) -> str:
    claim = request.claim
    parts = [block("claim", claim.text), *request.file.brief(claim, request.recorder.repository, display)]
    if claim.access:
        parts.append(block("guidance", claim.access, "from the author, on how to reach the evidence"))
    parts += [
        f"The code that stood at {place} was changed or removed. What is there now may be unrelated to the claim."
        for place in request.evidence.lost
    ]
    parts += request.context.blocks(display, [run.output for run in request.probe_runs])
    parts += [_probe_run(run, display) for run in request.probe_runs]
    return "\n\n".join(parts)


def _probe_run(run: ProbeRun, display: Display) -> str:
    finding = {True: "It reproduces", False: "It does NOT reproduce", None: "Compare it yourself with"}
    expected = f" the recorded output: {shorten(run.expected, 500)}" if run.expected else " what the citation records."
    output = block("output", display.output(run.probe.command, run.output))
    return f"The cited probe, run just now: {run.probe.command}\n{output}\n{finding[run.reproduced]}{expected}"
