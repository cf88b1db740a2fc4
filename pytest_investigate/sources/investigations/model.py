"""The format of investigations and experiments, and everything that can be wrong with one, each with its place."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.files import complaint, dotted
from pytest_investigate.core.text import digest
from pytest_investigate.sources.investigations.json_text import Location

Id = Annotated[str, Field(min_length=1)]
Role = Literal["main", "alternative_explanation", "artifact_check", "robustness"]
ClaimStatus = Literal["pending", "supported", "weakened", "refuted", "inconclusive"]
QueryStatus = Literal["pending", "running", "done", "failed", "skipped"]

STATUS_OF: Mapping[Verdict, ClaimStatus] = {
    Verdict.CONFIRMED: "supported",
    Verdict.CONFIRMED_IN_PART: "weakened",
    Verdict.REFUTED: "refuted",
    Verdict.UNVERIFIABLE: "inconclusive",
    Verdict.NOT_CHECKED: "pending",
}
VERDICT_OF = {status: verdict for verdict, status in STATUS_OF.items()}


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", frozen=True, defer_build=True)


class Hypothesis(_Object):
    """A claim of an investigation."""

    id: Id
    text: Annotated[str, Field(pattern=r"\S")]
    role: Role = "main"
    status: ClaimStatus = "pending"
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    supporting_evidence: list[str] = []
    counter_evidence: list[str] = []


class Query(_Object):
    """An analysis that bears on one claim."""

    id: Id
    claim_id: str
    text: str
    role: Literal["observational", "diagnostic", "artifact_check"] = "observational"
    expected_effect: str = ""
    result_ref: str | None = None
    depends_on: list[str] = []
    status: QueryStatus = "pending"

    @model_validator(mode="before")
    @classmethod
    def _done_if_it_has_a_result(cls, value: Any) -> Any:
        return {"status": "done", **value} if isinstance(value, dict) and value.get("result_ref") else value


_PARTS: dict[str, type[BaseModel]] = {"claims": Hypothesis, "query_bundle": Query}


class Investigation(_Object):
    """A phenomenon and the explanations that compete for it."""

    id: Id
    name: str = ""
    phenomenon: str = ""
    adjudication_goal: str = ""
    pattern_ids: list[str] = []
    status: Literal["active", "paused", "resolved", "retired", "saturated"] = "active"
    cycle_id: int = 0
    claims: list[Hypothesis]
    query_bundle: list[Query] = []

    @model_validator(mode="before")
    @classmethod
    def _named_by_its_id(cls, value: Any) -> Any:
        return {"name": value["id"], **value} if isinstance(value, dict) and isinstance(value.get("id"), str) else value

    def parts(self) -> Iterator[tuple[str, int, Hypothesis | Query]]:
        """Each claim and query, after the key of its list and its index there."""
        for key in _PARTS:
            yield from ((key, index, each) for index, each in enumerate(getattr(self, key)))


class Investigations(_Object):
    """The content of investigations.json."""

    investigations: list[Investigation]
    active_investigation_id: str | None = None


class Experiment(_Object):
    """One line of experiments.jsonl. Logs come from many tools, so only the id is required."""

    experiment_id: Id
    task_id: str | int | None = None
    phase: Literal["base", "exploration"] | None = None
    question: str | None = None
    status: Literal["success", "failed", "inconclusive"] | None = None
    summary: str | None = None
    code_path: str | None = None
    artifacts: list[Any] | dict[str, Any] | None = None
    investigation_id: str | None = None
    query_id: str | None = None
    command: str | list[str] | None = None

    @property
    def files(self) -> list[str]:
        """The files that the record names, relative to the log's folder."""
        artifacts = self.artifacts.values() if isinstance(self.artifacts, dict) else self.artifacts or []
        inputs = (self.model_extra or {}).get("inputs")
        named = [self.code_path, *artifacts, *(inputs if isinstance(inputs, list) else [])]
        named = [each.get("path") if isinstance(each, dict) else each for each in named]
        return [path for path in named if path and isinstance(path, str)]


@dataclass(frozen=True, slots=True, eq=False)
class ClaimContext:
    """One claim's place in its investigation."""

    investigation: Investigation
    hypothesis: Hypothesis
    #: The investigation's main claims.
    main: list[Hypothesis]
    queries: list[Query]
    #: Every experiment by id, or None when there is no log.
    log: Mapping[str, Experiment] | None
    #: The ids of the experiments that bear on this claim.
    bearing: list[str]

    @property
    def finished(self) -> list[Query]:
        return [query for query in self.queries if query.status in ("done", "failed")]

    @property
    def awaits_evidence(self) -> bool:
        return self.log is not None and not self.bearing and not self.finished

    def fingerprint(self) -> str:
        """What a verdict depends on, apart from the claim's words and the experiments."""
        parts = [self.investigation.phenomenon, self.investigation.adjudication_goal, self.hypothesis.role]
        for query in sorted(self.finished, key=lambda query: query.id):
            parts += [query.id, query.text, query.expected_effect, query.status, query.result_ref or ""]
        if self.hypothesis.role == "artifact_check":
            parts += [claim.text for claim in self.main]
        return digest(*parts)


Complaint = tuple[Location, str]
Model = TypeVar("Model", bound=BaseModel)

#: What models write when they drift from the format.
_DRIFT = {
    "id": ("claim_id", "query_id", "investigation_id"),
    "text": ("statement", "claim", "description", "question", "query"),
    "name": ("title",),
    "role": ("type", "kind"),
    "status": ("state", "verdict"),
    "adjudication_goal": ("goal",),
    "query_bundle": ("queries",),
    "claims": ("hypotheses",),
    "depends_on": ("dependencies",),
    "result_ref": ("result", "experiment_id"),
    "experiment_id": ("id",),
    "active_investigation_id": ("active", "active_id"),
}


def validate(model: type[Model], value: Any, at: Location, complaints: list[Complaint]) -> Model | None:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        for each in error.errors():
            location = (*at, *each["loc"])
            if each["type"] != "missing":
                is_blank = each["type"] == "string_pattern_mismatch"
                complaints.append((location, "is empty; state the claim" if is_blank else complaint(each)))
                continue
            key = str(location[-1])
            known = _PARTS.get(str(location[-3]) if len(location) > 2 else "", model).model_fields
            misnamed = _misnamed(key, [name for name in each["input"] if name not in known])
            hint = f"; rename `{misnamed}` to `{key}`" if misnamed else "; add it"
            complaints.append((location, f"the key `{key}` is missing{hint}"))
        return None


def _misnamed(key: str, others: Sequence[str]) -> str | None:
    """The unknown key that was most likely meant as ``key``."""
    drifted = [name for name in _DRIFT.get(key, ()) if name in others]
    return next(iter(drifted or difflib.get_close_matches(key, others, n=1, cutoff=0.75)), None)


def misnamed_keys(model: type[BaseModel], value: dict[str, Any], at: Location) -> Iterator[Complaint]:
    """A default must not take the place of what its author wrote under another name."""
    others = [name for name in value if name not in model.model_fields]
    for key, field in model.model_fields.items() if others else ():
        if key not in value and not field.is_required() and (misnamed := _misnamed(key, others)):
            yield (*at, key), f"the key `{key}` is missing; rename `{misnamed}` to `{key}`"


def check_investigation(
    value: Any, at: Location, experiments: Collection[str] | None, complaints: list[Complaint]
) -> Investigation | None:
    """The investigation, if nothing is wrong with it."""
    before = len(complaints)
    investigation = validate(Investigation, value, at, complaints)
    if isinstance(value, dict):
        complaints += misnamed_keys(Investigation, value, at)
        for key, model in _PARTS.items():
            for where, item in objects(value, key):
                complaints += misnamed_keys(model, item, (*at, *where))
        complaints += [((*at, *where), message) for where, message in _references(value, experiments)]
    return investigation if len(complaints) == before else None


def objects(value: Any, key: str) -> list[tuple[Location, dict[str, Any]]]:
    """References are checked on the raw JSON, so that an error of shape hides no other error."""
    items = value.get(key)
    if not isinstance(items, list):
        return []
    return [((key, index), item) for index, item in enumerate(items) if isinstance(item, dict)]


def duplicates(found: list[tuple[Location, dict[str, Any]]]) -> Iterator[Complaint]:
    first: dict[str, Location] = {}
    for at, item in found:
        if not isinstance(name := item.get("id"), str):
            continue
        if first.setdefault(name, at) != at:
            yield (*at, "id"), f"duplicate id {name!r}: {dotted(first[name])} has it too; give each its own"
        if "::" in name or not name.isprintable():
            yield (*at, "id"), f"{name!r} cannot be part of a node id; leave out `::` and control characters"


def _strings(item: dict[str, Any], key: str) -> list[tuple[Location, str]]:
    value = item.get(key)
    if isinstance(value, list):
        return [((key, index), each) for index, each in enumerate(value) if isinstance(each, str)]
    return [((key,), value)] if isinstance(value, str) else []


def _references(value: dict[str, Any], experiments: Collection[str] | None) -> Iterator[Complaint]:
    claims, queries = objects(value, "claims"), objects(value, "query_bundle")
    yield from duplicates(claims)
    yield from duplicates(queries)
    claim_ids = {str(claim.get("id", claim.get("claim_id"))) for _, claim in claims}
    query_at = {str(query.get("id", query.get("query_id"))): at for at, query in queries}
    logged = "experiment in experiments.jsonl"
    links = [
        (claims, "supporting_evidence", experiments, logged),
        (claims, "counter_evidence", experiments, logged),
        (queries, "result_ref", experiments, logged),
        (queries, "claim_id", claim_ids, "claim of this investigation"),
        (queries, "depends_on", query_at, "query of this investigation"),
    ]
    for found, key, known, what in links:
        for at, item in found if known is not None else ():
            for where, name in _strings(item, key):
                if name not in (known or ()):
                    yield (*at, *where), f"no {what} has the id {name!r}"
    for at, query in queries:
        if query.get("status") == "done" and not query.get("result_ref"):
            yield (*at, "result_ref"), "a done query needs a `result_ref`; name its experiment"
    graph = {str(query.get("id")): [name for _, name in _strings(query, "depends_on")] for _, query in queries}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1]
        yield (*query_at.get(cycle[0], ()), "depends_on"), f"dependency cycle: {' -> '.join(cycle)}; break it"
