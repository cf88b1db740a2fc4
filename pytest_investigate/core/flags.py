"""The flags that pytest and ``investigate check`` share. Every pytest run imports this, so it imports nothing."""

SWITCHES = {
    "update": "write the new verdicts into the lock files and the evidence files",
    "check": "fail if an update would change a file",
    "relocate": "update, and also rewrite citations whose code has moved",
    "offline": "ask no model and no hook: stored verdicts and built-in checks only",
    "refresh": "ignore stored verdicts",
    "strict": "fail on everything that can be made to fail",
    "review": "also ask what the work since --since made false in any document or docstring",
    "staged": "judge the files as the index has them, as a commit hook should",
    "references": "check the links, paths, flags and imports in every document, with no model",
}
VALUES = {
    "fail-on": (
        "LIST",
        "what fails a claim, of: refuted, stale, broken, regressed (these four by default), partial, "
        "unverifiable, unchecked, accepted, contradicted",
    ),
    "since": ("REF", "fail only what the work since the merge base with REF caused, as in origin/main"),
    "verifier": ("SEAT", "claude, grok, gpt, claude-code, codex or your own; default: one that has its key"),
    "tier": ("deep|std", "which of the seat's models to use; default: std"),
    "witnesses": ("stale|always|never", "when a verdict's own script may keep it; default: stale"),
    "run-id": ("ID", "names the run, and decides which seat is picked; default: random"),
    "jobs": ("N", "claims verified at once; default: 16"),
}
REPORT = "write a .json, .md, .sarif, .rdjsonl or .html report; repeatable"
NAMES = (*SWITCHES, *VALUES, "report")


class Frontend:
    """How the user began the run, so that advice names commands which they can type."""

    def __init__(self, *, is_pytest: bool, since: str | None = None) -> None:
        self.is_pytest = is_pytest
        self.since = since

    def flag(self, name: str) -> str:
        if self.is_pytest:
            return f"--investigate-{name}"
        return "--locked" if name == "check" else f"--{name}"

    def command(self, name: str = "") -> str:
        """The command line with one flag, or with none."""
        if self.is_pytest:
            return f"pytest {self.flag(name)}" if name else "pytest --investigate"
        return f"investigate check {self.flag(name)}" if name else "investigate check"


PYTEST = Frontend(is_pytest=True)
COMMAND = Frontend(is_pytest=False)
