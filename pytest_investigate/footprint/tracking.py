"""What has become of a stored verdict's dependencies in today's tree."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.footprint import Absent, Anchor, Dependency, Exports, Listing, Located, Members, Search
from pytest_investigate.core.place import Place
from pytest_investigate.core.text import digest
from pytest_investigate.footprint import fingerprints, searches
from pytest_investigate.footprint.bindings import Bindings
from pytest_investigate.footprint.earlier import EarlierText
from pytest_investigate.footprint.finding import Finder, Whereabouts
from pytest_investigate.footprint.following import Follower
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.tree import Repository


class Tracker:
    def __init__(self, repository: Repository, searcher: Searcher) -> None:
        self._repository = repository
        self._searcher = searcher
        self._earlier = EarlierText(repository.git)
        self._finder = Finder(repository, self._earlier)
        self._bindings = Bindings(repository)
        self._follower = Follower(repository, self._finder, self._earlier)

    def change(self, dependency: Dependency) -> str | None:
        """What became of a dependency on the files, or None while it holds. Raises Refused if it cannot be told."""
        if isinstance(dependency, Located):
            return None if self.find(dependency).unchanged else self._finder.describe(dependency)
        match dependency:
            case Exports() | Members():
                return self._bindings.describe(dependency) if self._bindings.state(dependency) else None
            case Absent(path=path):
                return f"{path} now exists" if self._repository.source(path) else None
            case Search():
                if searches.digest_today(self._searcher, dependency) == dependency.digest:
                    return None
                return searches.describe(self._searcher, dependency)
            case Listing(glob=glob):
                paths = self._searcher.files(glob, dependency.without_documents)
                if digest(*paths) == dependency.digest:
                    return None
                return f"other files match `{glob or '*'}`: {len(paths)} now, {dependency.count} before"
        raise TypeError(f"{dependency.kind} is no dependency on the files")

    def state(self, dependency: Dependency) -> str:
        """What a dependency on the files is in this tree, to compare with another tree."""
        if isinstance(dependency, Search):
            return searches.digest_today(self._searcher, dependency)
        if isinstance(dependency, Listing):
            return digest(*self._searcher.files(dependency.glob, dependency.without_documents))
        if isinstance(dependency, Located):
            return self._finder.state(dependency)
        if isinstance(dependency, Exports | Members):
            return self._bindings.state(dependency)
        if isinstance(dependency, Absent):
            return source.text_digest if (source := self._repository.source(dependency.path)) else ""
        return self.change(dependency) or ""

    def renewed(self, claim: Claim, dependency: Dependency) -> list[Dependency]:
        """A dependency on the files as it is in this tree; nothing if it is gone. Raises Refused as ``change`` does."""
        if isinstance(dependency, Located):
            return list(fingerprints.renewed(self._repository, claim, dependency, self._finder.place(dependency)))
        match dependency:
            case Exports() | Members():
                return [today] if (today := self._bindings.today(dependency)) else []
            case Absent(path=path):
                source = self._repository.source(path)
                return (
                    [*fingerprints.of_excerpt(self._repository, claim, Excerpt(source, None))]
                    if source
                    else [dependency]
                )
            case Search(pattern=pattern, glob=glob, purpose=purpose):
                return [searches.of_search(self._searcher, pattern, glob, purpose, dependency.without_documents)]
            case Listing(glob=glob):
                paths = self._searcher.files(glob, dependency.without_documents)
                return [replace(dependency, count=len(paths), digest=digest(*paths))]
        raise TypeError(f"{dependency.kind} is no dependency on the files")

    def moved(self, dependency: Dependency) -> Dependency:
        """The same dependency, in the file where its code is now."""
        return self._finder.moved(dependency) if isinstance(dependency, Located) else dependency

    def is_untouched(self, dependency: Dependency) -> bool:
        """True only if file hashes alone show that it holds."""
        if isinstance(dependency, Located):
            return self._finder.is_untouched(dependency)
        return isinstance(dependency, Exports | Members) and self._bindings.is_untouched(dependency)

    def find(self, dependency: Located) -> Whereabouts:
        return self._finder.find(dependency)

    def follow(self, anchor: Anchor, place: Place, footprint: Sequence[Dependency]) -> Excerpt | None:
        """Where a cited place is today; None if its code is gone."""
        return self._follower.follow(anchor, place, footprint)
