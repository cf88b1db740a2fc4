"""The ``investigate`` key of an evidence file's YAML front matter, which is edited with its comments kept."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.files import BOM, choices, complaint, dotted, load_yaml
from pytest_investigate.core.finding import Attribution
from pytest_investigate.documents.reading import fenced_head

_KEY = re.compile(r"""["']?[\w-]+["']?\s*:""")
_OUR_KEY = re.compile(r"""["']?investigate["']?\s*:""")


def with_values(lines: Sequence[str], old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """``lines`` are one key whose value is the mapping ``old``. Gives them with ``new`` as that value."""
    comments = _comments(lines)
    document = yaml.compose("\n".join(lines), yaml.SafeLoader)
    assert document
    key, value = document.value[0]
    if not isinstance(value, yaml.MappingNode) or value.flow_style:
        kept = [f"  {lines[index][column:]}" for index, column in comments.items()]
        return [f"{key.value}:", *kept, *_dumped(new, "  ")]
    margin = " " * value.value[0][0].start_mark.column
    starts = [name.start_mark.line for name, _ in value.value]
    result = list(lines[: starts[0]])
    for (name, _), start, stop in zip(value.value, starts, [*starts[1:], len(lines)], strict=True):
        if old.get(name.value) == new.get(name.value):
            result += lines[start:stop]
            continue
        end = 1 + max(index for index in range(start, stop) if lines[index][: comments.get(index)].strip())
        entry = _dumped({name.value: new[name.value]}, margin) if name.value in new else []
        remarks = [(lines[i][: comments[i]], lines[i][comments[i] :]) for i in range(start, end) if i in comments]
        result += [*_commented(entry, remarks, margin), *lines[end:stop]]
    named = {name.value for name, _ in value.value}
    end = 1 + max(index for index, line in enumerate(result) if line.strip())
    return [*result[:end], *_dumped({name: new[name] for name in new if name not in named}, margin), *result[end:]]


def _comments(lines: Sequence[str]) -> dict[int, int]:
    """The column where each line's comment begins. A ``#`` inside a value begins none."""
    text = "\n".join(lines)
    blanked = list(text)
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):  # Its first line may end in a comment.
                start += len(text[start:end].partition("\n")[0])
            blanked[start:end] = re.sub("#", "-", text[start:end])
    return {index: line.index("#") for index, line in enumerate("".join(blanked).split("\n")) if "#" in line}


def _dumped(values: Mapping[str, Any], margin: str) -> list[str]:
    text = yaml.safe_dump(dict(values), sort_keys=False, allow_unicode=True, width=math.inf) if values else ""
    return [margin + line if line else line for line in text.split("\n")[:-1]]


def _commented(entry: Sequence[str], remarks: Sequence[tuple[str, str]], margin: str) -> list[str]:
    """Each comment goes back after the key or item that it followed, or else above the entry."""
    result, above = list(entry), []
    # A value that runs over several lines has no room for one.
    labels = [_label(line) for line in entry] if all(entry) else []
    for code, comment in remarks:
        if _label(code) in labels:
            result[labels.index(_label(code))] += f"  {comment}"
        else:
            above.append(margin + comment)
    return [*above, *result]


def _label(line: str) -> str:
    return line.strip().partition(":")[0]


class FrontMatter(BaseModel):
    """Closed, so that an evidence file cannot even appear to choose an endpoint or loosen the sandbox."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    question: str | None = None
    context: str | list[str] | None = None
    access: str | None = None
    fixtures: str | None = None
    investigator: Attribution | None = None
    #: Those who wrote the rows of earlier questions.
    earlier_investigators: list[Attribution] = []
    run_id: str | None = None
    #: The document that the claims were imported from, by its path from this file. Its verdicts are hidden.
    imported_from: str | None = None


def extent(lines: Sequence[str]) -> int:
    """How many lines the front matter takes, with its fences."""
    head = fenced_head(lines)
    # A table between two horizontal rules must not be lost.
    is_yaml = any(map(_KEY.match, head)) and "---" in lines[0] and not any(line.startswith("|") for line in head)
    return len(head) + 2 if is_yaml else 0


def our_lines(lines: Sequence[str]) -> range:
    """The lines of our key and its value; empty when there is none."""
    end = extent(lines) - 1
    start = next((index for index in range(1, end) if _OUR_KEY.match(lines[index])), None)
    if start is None:
        return range(0)
    stop = next((index for index in range(start + 1, end) if lines[index][0] not in " \t\r\n#"), end)
    # A comment in the margin is ours only if more of our value follows it.
    last = max(index for index in range(start, stop) if lines[index].strip() and lines[index][0] != "#")
    return range(start, next((index for index in range(last, stop) if lines[index][0] == "#"), stop))


def read(lines: Sequence[str], file: str) -> FrontMatter:
    if not (ours := our_lines(lines)):
        return FrontMatter()
    loaded = load_yaml("".join(lines[ours.start : ours.stop]), file, ours.start + 1)
    try:
        return FrontMatter.model_validate(loaded["investigate"] or {} if isinstance(loaded, dict) else loaded)
    except ValidationError as error:
        problems = []
        for each in error.errors():
            name = dotted(("investigate", *each["loc"]))
            if each["type"] == "extra_forbidden":
                message = f"unknown key `{name}`. {choices(str(each['loc'][0]), FrontMatter.model_fields)}"
            else:
                message = f"`{name}`: {complaint(each)}"
            problems.append(Problem(file, ours.start + 1, f"front matter: {message}"))
        raise FormatError(*problems) from None


def write(lines: Sequence[str], matter: FrontMatter, newline: str) -> list[str]:
    """``lines`` with our key set. Comments, and every value that stays the same, are left as they were written."""
    end = extent(lines)
    ours = our_lines(lines) or range(end - 1, end - 1)
    old = read(lines, "").model_dump(exclude_defaults=True)
    written = [line.rstrip("\r\n") for line in lines[ours.start : ours.stop]] or ["investigate:"]
    block = [line + newline for line in with_values(written, old, matter.model_dump(exclude_defaults=True))]
    if end:
        return [*lines[: ours.start], *block, *lines[ours.stop :]]
    bom = BOM if lines and lines[0].startswith(BOM) else ""
    rest = [lines[0].removeprefix(BOM), *lines[1:]] if lines else []
    return [f"{bom}---{newline}", *block, f"---{newline}", newline, *rest]
