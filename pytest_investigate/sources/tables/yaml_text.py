"""YAML as lines, so that one value can change and the comments around it stay."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml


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
        if isinstance(token, yaml.ScalarToken):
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
