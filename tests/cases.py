"""Reads files of cases: a # title, what is run, and after => what must come of it."""

import re
from pathlib import Path

import pytest


def read_cases(beside, name):
    text = Path(beside).with_name(name).read_text(encoding="utf-8")
    found = re.findall(r"(?ms)^# ([^\n]+)\n(.*?)\n=>[ \n](.*?)(?:\n\n|\n\Z)", text)
    assert len(found) == len(re.findall(r"(?m)^# ", text))
    return [pytest.param(given, expected, id=title) for title, given, expected in found]
