"""Drives the REPL through a pseudo-terminal, and keeps what its screen shows."""

import os
import sys
import time
from contextlib import suppress

import pexpect
import pyte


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
