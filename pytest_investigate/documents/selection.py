"""The documents that do not describe today's code: history, translations and other people's text."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_investigate.core.paths import ancestors, is_document

_PAST = re.compile(
    r"(?:.*[-_. ])?(?:change[-_ ]?logs?|release[-_ ]?notes?|whats[-_]?new|breaking[-_ ]changes"
    r"|(?:migration|upgrade)[-_ ]guides?|migrating|upgrading|post-?mortems?)(?:[-_. ].*)?"
    r"|(?:changes|history|news|releases|upgrade|migration)"
    r"|(?:changes|history|news|releases|upgrade|updates|migrations?|migrate)(?:[-_.]v?\d.*|[-_](?:from|to)[-_].*)"
    r"|(?:v?\d[\w.]*|.*[-_]v?\d[\dx.]*)[-_](?:migration|upgrade|notes|changes)|announcing[-_].*"
    r"|(?:release|version)[-_]?v?\d+(?:[-_.](?:\d+|x))+\w*"
    r"|v?\d+(?:\.(?:\d+|x))+(?:[-_.]?(?:a|b|rc|alpha|beta)[.\d]*)?|\d{4}-\d\d-\d\d(?:[-_].*)?"
)
_PAST_FOLDER = re.compile(
    r"[._]?(?:archived?|archives|attic|old|legacy|deprecated|obsolete|blogs?|posts|changesets?|changes|newsfragments"
    r"|announcements|adrs?|decisions|decision[-_]records|rfcs?|[knps]eps?|enhancements|proposals?|plans"
    r"|(?:previous|older|earlier)[-_](?:versions|releases)|docs?[-_]v\d+|v\d+[-_]docs?|versioned_docs|(?:.*[-_])?versioned)"
)
_FOREIGN_FOLDER = re.compile(
    r"[._]?(?:vendor|vendored|vendors|third[-_]?party|3rd[-_]?party|node_modules|site-packages|bower_components"
    r"|extern|deps|testdata|test[-_]data|(?:test[-_]?)?fixtures?_*|_*snapshots_*|\{\{.*\}\}.*)"
)
_TRANSLATIONS = re.compile(r"i18n|l10n|locales?|(?:.*[-_])?translat(?:ions?|ed)(?:[-_].*)?")
_LANGUAGES = (
    "af|am|ar|az|be|bg|bn|br|ca|cn|cs|cz|da|de|el|em|eo|es|et|eu|fa|fi|fr|gl|gu|he|hi|hr|hu|hy|id|it|ja|jp|ka|kk|km|kn|ko"
    "|kr|lt|lv|mk|ml|mn|mr|ms|my|nb|ne|nl|no|pa|pl|pt|ro|ru|si|sk|sl|sq|sr|sv|sw|ta|te|th|tr|tw|ua|uk|ur|uz|vi|yo|zh"
)
_LANGUAGE = re.compile(rf"(?:{_LANGUAGES})(?:[-_](?:[a-z]{{2}}|han[st]|latn|419))?")
#: The capitals show that this is a locale, however rare its language.
_LOCALE = re.compile(r"(?!en)[a-z]{2,3}[-_][A-Z]{2}")
#: What tests feed to the product, unless it is named like README or AGENTS.
_TEST_INPUT = re.compile(
    r"(?!(?:.*/)?(?:docs?|content|guides?|\.[^/]+)/)((?:.*/)?_*tests?(?:uite)?_*)/(?:.*/)?[^A-Z/][^/]*"
)
#: These name nothing else that a folder of documents would be called.
_SURE_LANGUAGE = re.compile(r"(?:zh|ja|ko|ru|fr|pt)(?:[-_](?:[a-z]{2}|han[st]))?")
_TRANSLATED_FILE = re.compile(rf"(.+?)[-_.]{_LANGUAGE.pattern}")
_VERSION = re.compile(r"(?:v|version[-_])(\d+(?:\.\d+)*)(?:\.x)?|(\d+(?:\.\d+)*)\.(?:\d+|x)")


def passed_over(paths: Sequence[str]) -> dict[str, str]:
    """The documents to leave alone, each with the file or folder that is the cause."""
    documents = [path for path in paths if is_document(path)]
    below: dict[str, set[str]] = defaultdict(set)
    for path in documents:
        for folder in ancestors(path):
            below[folder].add(_stem(path.removeprefix(folder).lstrip("/")))
    children = defaultdict(list)
    for folder in filter(None, below):
        children[posixpath.dirname(folder)].append(folder)
    causes = {folder for folder in filter(None, below) if _is_named_so(folder) or _is_translation(folder, below)}
    for parent, folders in children.items():
        causes.update(_earlier_versions(folders, below[parent], below))
    found = {}
    for path in documents:
        if cause := next((folder for folder in reversed(ancestors(path)) if folder in causes), None):
            found[path] = cause
        elif _is_passed_over_file(path, below[posixpath.dirname(path)], below[""]):
            found[path] = path
    return found


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0].lower()


def _is_named_so(folder: str) -> bool:
    name = posixpath.basename(folder).lower()
    patterns = (_PAST, _PAST_FOLDER, _FOREIGN_FOLDER, _TRANSLATIONS)
    return any(each.fullmatch(name) for each in patterns) and not _VERSION.fullmatch(name)


def _is_translation(folder: str, below: dict[str, set[str]]) -> bool:
    """Whether it is named for a language, and its documents mirror those of another folder."""
    parent, name = posixpath.split(folder)
    is_locale = _LOCALE.fullmatch(name)
    name = re.sub(r"^docs?[-_.]", "", name.lower())
    if not is_locale and not _LANGUAGE.fullmatch(name):
        return False
    own = below[folder]
    english = [posixpath.join(parent, each) for each in ("en", "en-US", "en-us", "en_US", "docs", "source", "src")]
    if any(other in below for other in english[:4]):
        return True
    shared = max(len(own & below.get(other, set())) for other in ("", parent, *english))
    if is_locale or _SURE_LANGUAGE.fullmatch(name):
        return shared > 0
    return shared >= max(2, len(own) / 2)


def _earlier_versions(folders: list[str], beside: set[str], below: dict[str, set[str]]) -> Iterator[str]:
    """The manuals of all versions but the last, and of that too if the current manual lies beside it."""
    versions = {}
    for folder in folders:
        if found := _VERSION.fullmatch(posixpath.basename(folder).lower()):
            versions[folder] = [int(part) for part in (found[1] or found[2]).split(".")]
    has_current = any(posixpath.basename(folder) in ("latest", "current", "next", "dev") for folder in folders)
    for folder, version in versions.items():
        is_copy = len(below[folder] & beside) >= max(2, len(below[folder]) / 3)
        if has_current or is_copy or version < max(versions.values()):
            yield folder


def _is_passed_over_file(path: str, beside: set[str], at_top: set[str]) -> bool:
    stem = _stem(posixpath.basename(path))
    if _PAST.fullmatch(stem) or (_TEST_INPUT.fullmatch(path) and stem != "readme"):
        return True
    if not (found := _TRANSLATED_FILE.fullmatch(stem)):
        return False
    has_original = any(found[1] + ending in beside for ending in ("", ".en", "_en", "-en"))
    return has_original or (found[1] == "readme" and "readme" in at_top)
