"""A pytest plugin that lists the skipped tests in the file $SKIPPED_TESTS, for `pytest @FILE`."""

import os
from pathlib import Path


def pytest_terminal_summary(terminalreporter):
    names = sorted({report.nodeid for report in terminalreporter.stats.get("skipped", [])})
    Path(os.environ["SKIPPED_TESTS"]).write_text("\n".join(names), encoding="utf-8")
