"""Which witnesses are admitted, and which changes one that passes may excuse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_investigate.core.claim import is_universal
from pytest_investigate.core.errors import ProbesUnavailable, Refused
from pytest_investigate.core.finding import Witness
from pytest_investigate.core.footprint import Absent, Dependency, Listing, Logged, Ran, Search
from pytest_investigate.core.record import Record, StoredWitness
from pytest_investigate.core.text import redact
from pytest_investigate.engine.root import Root
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.probes.witnesses import WitnessCannotRun, WitnessRun, WitnessRunner
from pytest_investigate.syntax.validity import parses
from pytest_investigate.tree.tree import Tree

LANGUAGES = ("python", "javascript", "shell")
#: A probe that is a search by other means.
_SEARCHES = re.compile(r"\b(?:[ef]?grep|rg|ag|find|ls|git|r?glob|listdir|readdirSync|walk)\b")


@dataclass(frozen=True)
class Admission:
    """What became of the witness that a verifier handed in, if it did."""

    witness: StoredWitness | None = None
    #: Why it was not admitted.
    problem: str = ""
    #: The witness itself, if the problem lies with the environment, so that a later update can try it.
    untried: Witness | None = None

    @property
    def is_correctable(self) -> bool:
        return bool(self.problem) and not self.untried


def admit(root: Root, witness: Witness, footprint: Sequence[Dependency]) -> Admission:
    """It must pass, and then fail after its own edit to something that the verdict rests on."""
    try:
        if witness.language not in LANGUAGES:
            raise Refused(f"the language of a witness is one of {', '.join(LANGUAGES)}, not {witness.language!r}")
        if redact(repr(witness), root.seats.secrets) != repr(witness):
            raise Refused("the witness holds a key")
        texts = (witness.script, witness.old, witness.new)
        script, old, new = (text.replace("\r\n", "\n").encode("utf-8", "backslashreplace").decode() for text in texts)
        witness = Witness(witness.language, script, root.tree.relative(witness.path), old, new)
        edited = _edited(root.tree, witness)
        if not (changed := Tracker(root.tree.with_text(witness.path, edited)).changes(footprint, explain=False)):
            raise Refused(
                f"the witness's edit to {witness.path} changes nothing that the verdict rests on; "
                "edit code that is cited, or that you read"
            )
        WitnessRunner(root.prober).admit(witness, edited)
    except (ProbesUnavailable, WitnessCannotRun) as error:
        return Admission(problem=root.clean(str(error), 600), untried=witness)
    except Refused as refusal:
        return Admission(problem=root.clean(str(refusal)))
    notices = tuple(sorted({_name_of(each) for each in changed if isinstance(each, Search)}))
    lines = tuple(script.rstrip().split("\n"))
    return Admission(StoredWitness(language=witness.language, script=lines, notices=notices, files=root.files_digest))


def _edited(tree: Tree, witness: Witness) -> str:
    source = tree.source(path := witness.path)
    if source is None or source.opaque:
        raise Refused(f"the witness's edit cannot be made: {tree.why_unreadable(path)}")
    if not witness.old or (count := source.text.count(witness.old)) == 0:
        raise Refused(f"the witness's `old` text is not in {path}; copy it exactly")
    if count > 1:
        raise Refused(f"the witness's `old` text occurs {count} times in {path}, and must occur once")
    edited = source.text.replace(witness.old, witness.new)
    if not parses(path, edited, source.text):
        raise Refused(f"after the witness's edit, {path} does not parse")
    return edited


def run_witness(root: Root, witness: Witness) -> WitnessRun:
    """One that has passed on these very files is not run again, unless the settings ask for that."""
    facts = (root.files_digest, root.documents_digest, witness.language, witness.script)
    if root.settings.witnesses != "always" and root.cache.has_mark(*facts):
        return WitnessRun("passed", "")
    run = WitnessRunner(root.prober).run(witness)
    if run.status == "passed" and root.options.keep_cache:
        root.cache.mark(*facts)
    return run


def status_of_witness(root: Root, record: Record) -> str:
    """Empty if there is none to run."""
    witness = witness_of(record)
    return run_witness(root, witness).status if witness and root.settings.witnesses != "never" else ""


def witness_of(record: Record) -> Witness | None:
    """One that was never admitted keeps nothing, but a person's word does not outlast its failure."""
    if stored := record.witness:
        return Witness(stored.language, "\n".join(stored.script) + "\n", "", "", "")
    return record.untried_witness if record.accepted else None


def may_excuse(record: Record, changed: Dependency) -> bool:
    """A script samples behaviour, so it cannot stand in for what showed that something is not there."""
    match changed:
        case Search(purpose=purpose):
            is_noticed = record.witness is not None and _name_of(changed) in record.witness.notices
            return is_noticed or (purpose == "find" and not is_universal(record.claim))
        case Ran(cited=cited, command=command):
            return not (cited or _SEARCHES.search(command))
    return not isinstance(changed, Listing | Absent | Logged)


def _name_of(search: Search) -> str:
    return f"{search.pattern} in {search.glob}" if search.glob else search.pattern
