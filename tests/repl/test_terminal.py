"""The REPL as a person meets it, through a pseudo-terminal."""

import os
import sys
import time
from contextlib import suppress

import pexpect
import pyte
import pytest


class Terminal:
    def __init__(self, **variables):
        self.screen = pyte.Screen(90, 40)
        self.stream, self.raw = pyte.Stream(self.screen), ""
        settings = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
        settings |= {"TERM": "xterm", "PAGER": "cat", "PROMPT_TOOLKIT_NO_CPR": "1"} | variables
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "parvec", "repl"],
            env=settings,
            dimensions=(40, 90),
            encoding="utf-8",
        )
        self.wait_for_prompt()

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            with suppress(pexpect.TIMEOUT):
                self.raw += (text := self.process.read_nonblocking(100_000, 0.1))
                self.stream.feed(text)

    def wait_for_prompt(self, after=""):
        self.wait(lambda: self.lines[-1:] == ["parvec>"] and after in "\n".join(self.lines))

    def type(self, keys, shows):
        self.process.send(keys)
        self.wait(lambda: shows in "\n".join(self.lines))

    def ask(self, text, shows):
        self.process.send(text + "\r")
        self.wait_for_prompt(shows)

    def leave(self):
        self.process.sendeof()
        self.process.expect(pexpect.EOF)
        self.process.close()
        assert self.process.exitstatus == 0


@pytest.fixture
def terminal(store):
    opened = []
    yield lambda **variables: opened.append(Terminal(**variables)) or opened[-1]
    for each in opened:
        each.process.close(force=True)


def test_asking_completing_and_remembering(terminal):
    repl = terminal()
    repl.type("parap\t", "PARAPHRASE")
    repl.type(" capt\t", "PARAPHRASE captain")
    repl.ask(" TOP 2", "█")
    typed = next(row for row, line in enumerate(repl.screen.display) if "TOP 2" in line)
    assert repl.screen.buffer[typed][len("parvec> ")].bold  # the keyword is highlighted
    repl.type("SELECT 6 *\r", "...>")
    repl.ask("7 AS answer;", "42")
    repl.ask("CONTEXTS zebra", r"\x07")
    assert "\x07" not in repl.raw
    repl.ask("PARAPHRASE caoch", 'did you mean "coach"')
    repl.leave()

    again = terminal()
    again.type("\x12capt", "PARAPHRASE captain TOP 2")
    again.ask("\r", "█")


def test_ctrl_c_cancels_and_a_billion_rows_are_paged(terminal):
    repl = terminal()
    repl.ask("SELECT 'ready' || '!';", "ready!")
    repl.type("SELECT sum(hash(range)) FROM range(1_000_000_000_000);\r", "000);")
    time.sleep(1)
    repl.process.sendintr()
    repl.wait_for_prompt("cancelled")
    repl.ask("FROM range(1_000_000_000);", "these are the first 10,000 rows")
    repl.leave()


def test_no_color_and_an_unwritable_history(terminal):
    repl = terminal(NO_COLOR="1", PARVEC_HISTORY="no/such/folder/history")
    repl.ask("CONTEXTS coach TOP 2", "context_id")
    repl.ask("PARAPHRASE caoch", "hint:")
    cells = [cell for line in repl.screen.buffer.values() for cell in line.values()]
    assert {(cell.fg, cell.bold) for cell in cells} == {("default", False)}
    repl.leave()
