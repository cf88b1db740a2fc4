"""An investigation file as a source of claims."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from pytest_investigate.core.claim import Claim, Expectation, Group, Level, Verdict
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.files import BOM, prompt
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.footprint import Absent, Dependency, Logged
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten
from pytest_investigate.sources.base import ClaimFile, Publication
from pytest_investigate.sources.investigations import LOCK, LOG, NAMES
from pytest_investigate.sources.investigations.experiments import ExperimentFiles, investigation, logged
from pytest_investigate.sources.investigations.model import STATUS_OF, VERDICT_OF, ClaimContext, Query
from pytest_investigate.sources.investigations.notebook import InvestigationCopy, Notebook, read_notebook
from pytest_investigate.tree.display import Display
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.tree import Tree

_PUBLISHED = ("status", "confidence", "supporting_evidence", "counter_evidence")
_MAY_BE_REFUTED = {
    "alternative_explanation": "a rival ruled out",
    "artifact_check": "not said to undermine the main claim",
}


class _Adjudication(BaseModel):
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    supporting: list[str] = Field([], description="Experiment ids.")
    counter: list[str] = Field([], description="Experiment ids.")
    undermines: bool | None = None


@dataclass(eq=False)
class InvestigationFile(ClaimFile):
    contexts: dict[str, ClaimContext] = field(default_factory=dict)
    notebook: Notebook = field(kw_only=True)

    verdict_fields = _Adjudication
    takes_witnesses = False

    @property
    def instructions(self) -> str:
        return prompt(__package__, "adjudicator")

    @property
    def inputs(self) -> Iterable[str]:
        return [*NAMES, LOG]

    def read_at(self, path: Path) -> "InvestigationFile":
        return read_investigations(path)

    def brief(self, claim: Claim, tree: Tree, display: Display) -> Iterable[str]:
        return investigation(ExperimentFiles(tree, self.relative), self.contexts[claim.key], display)

    def rests_on(self, claim: Claim, tree: Tree, finding: Finding | None) -> Iterable[Excerpt | Dependency]:
        context = self.contexts[claim.key]
        if not context.log:
            return
        names = {*finding.supporting, *finding.counter} - set(context.bearing) if finding else context.bearing
        for name in names:
            yield logged(context.log[name])
            for path, source in ExperimentFiles(tree, self.relative).of(context.log[name]).items():
                yield Excerpt(source, None) if source else Absent(path=path)

    def changes(self, claim: Claim, record: Record, tree: Tree) -> Iterable[str]:
        context = self.contexts[claim.key]
        if record.context != claim.context:
            yield "a query of the claim finished or changed, or its role, phenomenon or goal did"
        seen = {each.id: each for each in record.footprint if isinstance(each, Logged)}
        yield from (f"experiment {name} is new evidence" for name in context.bearing if name not in seen)
        known = {getattr(each, "path", None) for each in record.footprint}
        for name, then in seen.items():
            if not (experiment := (context.log or {}).get(name)):
                yield f"experiment {name} is gone"
                continue
            paths = ExperimentFiles(tree, self.relative).of(experiment)
            yield from (f"experiment {name} now involves {path}" for path in paths if path not in known)
            if logged(experiment) != then:
                yield f"experiment {name} changed"

    def check(self, claim: Claim, finding: Finding, *, by_model: bool) -> None:
        context = self.contexts[claim.key]
        known = {*(context.log or ()), *context.hypothesis.supporting_evidence, *context.hypothesis.counter_evidence}
        if context.log is None:  # Then the only ids that are known to exist are those that the file already names.
            known.update(query.result_ref for query in context.investigation.query_bundle if query.result_ref)
        if unknown := [name for name in (*finding.supporting, *finding.counter) if name not in known]:
            raise Refused(f"no experiment has the id {unknown[0]!r}")
        if by_model and claim.role == "artifact_check" and finding.undermines is None:
            raise Refused("say in `undermines` whether this casts doubt on the main claim")

    def remarks(self, claim: Claim, record: Record) -> Iterable[str]:
        if missing := [each.path for each in record.footprint if isinstance(each, Absent)]:
            yield f" was judged without {', '.join(missing)}, which could not be read."
        if claim.role == "alternative_explanation" and record.verdict is Verdict.CONFIRMED:
            yield f": a rival explanation is supported: {shorten(claim.text, 200)}"

    def published(self, publication: Publication) -> dict[Path, str]:
        edits: dict[str, dict[tuple[str, ...], Any]] = defaultdict(dict)
        for claim, record in publication.judged.items():
            context = self.contexts[claim.key]
            for key, value in _values(context, record).items():
                edits[context.investigation.id]["claims", claim.id, key] = value
        return self.notebook.edited(edits)

    def authored(self) -> Any:
        def drop(fields: dict[str, object]) -> dict[str, object]:
            is_claim = "text" in fields and "claim_id" not in fields
            return {key: value for key, value in fields.items() if not (is_claim and key in _PUBLISHED)}

        return [json.loads(text.removeprefix(BOM), object_hook=drop) for text in self.notebook.edited({}).values()]


def _values(context: ClaimContext, record: Record) -> dict[str, Any]:
    """What a verifier does not mention, it has not withdrawn."""
    values: dict[str, Any] = {"status": STATUS_OF[record.verdict]}
    if record.confidence is not None:
        values["confidence"] = record.confidence
    for key, given, opposed in (
        ("supporting_evidence", record.supporting, record.counter),
        ("counter_evidence", record.counter, record.supporting),
    ):
        written = getattr(context.hypothesis, key)
        if given or set(written) & set(opposed):
            values[key] = list(given) or [name for name in written if name not in opposed]
    return values


def read_investigations(path: Path, staged: Mapping[str, str | None] | None = None) -> InvestigationFile:
    notebook = read_notebook(path, staged)
    texts = {notebook.folder / name: document.text for name, document in notebook.documents.items()}
    file = InvestigationFile(
        path, notebook.folder / LOCK, [], notebook.problems, texts, warnings=notebook.overruled(), notebook=notebook
    )
    answers: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for experiment in (notebook.log or {}).values():
        answers[experiment.investigation_id, experiment.query_id].append(experiment.experiment_id)
    for entry, *_ in notebook.entries.values():
        for index, context in enumerate(_contexts(notebook, entry, answers)):
            claim = _claim(context, entry, index, path)
            file.claims.append(claim)
            file.contexts[claim.key] = context
    return file


def _contexts(
    notebook: Notebook, entry: InvestigationCopy, answers: Mapping[tuple[str | None, str | None], list[str]]
) -> Iterator[ClaimContext]:
    investigation = entry.investigation
    queries: dict[str, list[Query]] = defaultdict(list)
    for query in investigation.query_bundle:
        queries[query.claim_id].append(query)
    main = [each for each in investigation.claims if each.role == "main"]
    for hypothesis in investigation.claims:
        own = queries[hypothesis.id]
        named = [*hypothesis.supporting_evidence, *hypothesis.counter_evidence]
        for query in own:
            named += [query.result_ref or "", *answers[investigation.id, query.id], *answers[None, query.id]]
        bearing = sorted({name for name in named if name in (notebook.log or ())})
        yield ClaimContext(investigation, hypothesis, main, own, notebook.log, bearing)


def _claim(context: ClaimContext, entry: InvestigationCopy, index: int, path: Path) -> Claim:
    investigation, hypothesis = context.investigation, context.hypothesis
    return Claim(
        hypothesis.id,
        hypothesis.text,
        Level.SOURCE_VERIFIED if context.log is None else Level.RUNTIME_TESTED,
        "",
        name=f"{investigation.id}::{hypothesis.id}",
        line=entry.document.line((*entry.at, "claims", index)),
        beside="" if entry.document.file == path.name else entry.document.file,
        recorded=VERDICT_OF[hypothesis.status],
        expectation=_expectation(context),
        group=Group(investigation.id, investigation.name, investigation.status),
        role=hypothesis.role,
        context=context.fingerprint(),
    )


def _expectation(context: ClaimContext) -> Expectation:
    status, role = context.investigation.status, context.hypothesis.role
    settled = status in ("resolved", "saturated")
    may_be_refuted = _MAY_BE_REFUTED.get(role, "")
    if settled and context.hypothesis.status == "refuted":
        may_be_refuted = f"already recorded in a {status} investigation"
    return Expectation(
        retired="The investigation is retired." if status == "retired" else "",
        waiting="No experiment or finished query bears on this claim yet." if context.awaits_evidence else "",
        may_be_refuted=may_be_refuted,
        # A rival that weakens is good news, and an artifact check can be worded either way round.
        may_weaken=role in _MAY_BE_REFUTED,
        undermining=("known" if settled else "news") if role == "artifact_check" else "nothing",
    )
