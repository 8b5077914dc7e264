"""Words the commands that messages suggest, so that they can be pasted into the user's shell."""

import os
import re
import shlex
import sys

_BARE = re.compile(r"[\w./:=+-]+")
# In double quotes, sh, cmd and PowerShell all take these as they stand.
_ALIKE = re.compile(r"[^\"“”„$`\\!%]+")


def command(*arguments: str | os.PathLike[str]) -> str:
    return " ".join(_quoted(os.fspath(argument)) for argument in arguments)


def _quoted(argument: str) -> str:
    windows = sys.platform == "win32"
    if _BARE.fullmatch(argument):
        return argument
    if _ALIKE.fullmatch(argument):
        return f'"{argument}"'
    if not windows:
        return shlex.quote(argument)
    # cmd knows no single quotes. A backslash escapes only where a quote follows it.
    doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", argument)
    return '"' + doubled.replace('"', '""') + '"'
