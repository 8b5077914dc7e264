"""Reads the manifest of an older format as one of today's. A store's next commit records that."""

from typing import Any


def migrated(data: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(data) if data["format"] == 1 else data


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    model = data["model"]
    if model is not None:
        if model["target"] not in ("visible", "masked"):
            raise ValueError(f"target cannot be {model['target']!r:.40}")
        model = model | {"sees_word": model["target"] == "visible", "details": {}}
    return data | {"model": model, "text": data["text"] | {"rules": 1}}
