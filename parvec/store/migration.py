"""Reads the manifest of an older format as one of today's. A store's next commit records that."""

from typing import Any

_CACHES_OF_FORMAT_2 = ("states", "norms", "senses")
_NOTHING = dict.fromkeys(("documents", "sentences", "tokens", "hidden", "learnt"), 0)


def migrated(data: dict[str, Any]) -> dict[str, Any]:
    if data["format"] == 1:
        data = _from_format_1(data)
    return {"removed": _NOTHING} | (_from_format_2(data) if data["format"] <= 2 else data)


def _from_format_2(data: dict[str, Any]) -> dict[str, Any]:
    model = data["model"]
    if model is not None and model["kind"] == "masked":
        details = dict(model["details"])
        for name in ("framed", "reprised", "state_layer"):  # every new vector is made in one way
            details.pop(name, None)
        model = model | {"details": details}
    files = [file for file in data["files"] if file["table"] not in _CACHES_OF_FORMAT_2]
    return data | {"model": model, "files": files}


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    model = data["model"]
    if model is not None:
        if model["target"] not in ("visible", "masked"):
            raise ValueError(f"target cannot be {model['target']!r:.40}")
        model = model | {"sees_word": model["target"] == "visible", "details": {}}
    return data | {"model": model, "text": data["text"] | {"rules": 1}}
