"""Turns what a caller gives into JSON."""

import json
from collections.abc import Mapping
from typing import Any

JsonInput = Mapping[str, Any] | str | bytes
"""A JSON object, as a mapping or as its text."""

NOT_JSON = (TypeError, ValueError, RecursionError)
"""What `to_json` raises for a value that JSON cannot hold."""


def _as_dict(value: object) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"JSON has no {type(value).__name__}")


# A value that holds itself ends in a RecursionError, so the encoder need not look for one.
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False, default=_as_dict).encode


def to_json(value: JsonInput) -> str:
    """Text is passed on as it is, so that a repeated key in it is still seen."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str):
        # This raises for half of a surrogate pair, which is no character.
        return value.encode().decode()
    return encode(value)
