"""Failures of the machine end in a message, never in a traceback."""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from parvec import shell


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


INTERRUPT_AN_IMPORT = """
import runpy, sys
class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {action}
sys.meta_path.insert(0, Interrupter())
runpy.run_module("parvec", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "action"),
    [
        ("click", "raise KeyboardInterrupt"),
        ("polars", "raise KeyboardInterrupt"),
        ("polars", "raise ImportError('initialization failed') from KeyboardInterrupt()"),
    ],
)
def test_ctrl_c_during_start_up(module, action):
    result = python(INTERRUPT_AN_IMPORT.format(module=module, action=action), "info")
    assert (result.returncode, result.stderr) == (130, "\ninterrupted\n")


KERNEL = """
import logging
logging.basicConfig(level="INFO")
from parvec.models.ngram.compiled import kernel
@kernel
def twice(number):
    return 2 * number
"""


def test_kernels_run_with_a_broken_cache_or_none():
    Path("kernels.py").write_text(KERNEL)
    use = "from kernels import twice; print(twice(21), sum(twice.stats.cache_hits.values()))"
    places = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": "/dev/null/x", "HOME": "/dev/null/x"}

    def run():
        return python(use, env=os.environ | places)

    assert [run().stdout for _ in range(2)] == ["42 0\n", "42 1\n"]
    for file in Path("__pycache__").iterdir():
        os.truncate(file, 9)
    assert run().stdout == "42 0\n"
    Path("__pycache__").rename("old")
    Path("__pycache__").write_text("not a folder")
    nowhere = run()
    assert nowhere.stdout == "42 0\n"
    assert "NUMBA_CACHE_DIR" in nowhere.stderr


@pytest.mark.parametrize("rows", [3, 5_000])
def test_a_full_disk_under_a_workbook(store, rows):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000, 3_000))

    statement = f"SELECT md5(range::VARCHAR) FROM range({rows})"
    main = "from parvec.__main__ import main; main()"
    result = python(main, "query", statement, "-o", "a.xlsx", preexec_fn=little_room)
    assert (result.returncode, result.stderr) == (1, "error: cannot write a.xlsx: File too large\n")
    assert not list(Path().glob("*.xlsx"))


def test_a_full_device_under_a_workbook(store, cli):
    Path("a.xlsx").symlink_to("/dev/full")
    result = cli("query", "FROM words", "-o", "a.xlsx")
    assert result.status == 1
    assert "No space left" in result.err


ARGUMENTS = ["a.txt", "my store", "it's", 'say "so"', "$HOME", "a&b", "C:\\My texts\\", "100%", ""]


def test_a_suggested_command_reaches_a_posix_program_unchanged():
    line = shell.command("printf", "%s\\0", *ARGUMENTS)
    assert subprocess.check_output(["sh", "-c", line], text=True).split("\0")[:-1] == ARGUMENTS
    assert shlex.split(line)[2:] == ARGUMENTS


def test_a_suggested_command_for_windows_has_double_quotes_only(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert (
        shell.command("parvec", "query", "--store", "C:\\My texts\\", 'CONTEXTS "a b"')
        == 'parvec query --store "C:\\My texts\\\\" "CONTEXTS ""a b"""'
    )
