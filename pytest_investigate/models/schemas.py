"""A tool's arguments: the schema that every provider accepts, and the check of what comes back."""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.text import squeeze
from pytest_investigate.models.adapter import ToolSpec

_HOW_TO_OMIT = "To give none, leave its texts empty."


@cache
def spec(name: str, arguments: type[BaseModel]) -> ToolSpec:
    schema = arguments.model_json_schema()
    description = squeeze(schema.pop("description"))
    return ToolSpec(name, description, _portable(schema, schema.get("$defs", {})))


def _portable(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Strict modes refuse bounds, defaults, unions and optional properties. ``validated`` checks those instead."""
    own = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        target = _portable(definitions[schema["$ref"].rpartition("/")[2]], definitions)
        return {key: value for key, value in target.items() if key != "description"} | own
    if "anyOf" in schema:
        portable = _portable(schema["anyOf"][0], definitions) | own
        if portable["type"] == "object":
            portable["description"] = f"{portable.get('description', '')} {_HOW_TO_OMIT}".lstrip()
        return portable
    portable = {key: schema[key] for key in ("type", "enum") if key in schema} | own
    if "items" in schema:
        portable["items"] = _portable(schema["items"], definitions)
    if "properties" in schema:
        properties = {name: _portable(each, definitions) for name, each in schema["properties"].items()}
        portable |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return portable


def validated(name: str, arguments: type[BaseModel], given: Any) -> BaseModel:
    """``given`` is an object, or the JSON text of one."""
    if isinstance(given, str):
        try:
            given = json.loads(given.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise Refused(f"arguments: invalid JSON ({error})") from None
    if isinstance(given, dict):
        properties = spec(name, arguments).schema["properties"]
        given = {key: value for key, value in given.items() if not _is_omitted(value, properties.get(key, {}))}
    try:
        return arguments.model_validate_json(json.dumps(given))
    except ValidationError as error:
        complaints = [
            f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:8]
        ]
        raise Refused("; ".join(complaints)) from None


def _is_omitted(value: Any, schema: dict[str, Any]) -> bool:
    """Whether an optional object was left empty. A strict mode makes the model pick from each enum even then."""
    if not schema.get("description", "").endswith(_HOW_TO_OMIT):
        return False
    if not isinstance(value, dict):
        return not value
    return not any(value.get(key) for key, each in schema["properties"].items() if "enum" not in each)
