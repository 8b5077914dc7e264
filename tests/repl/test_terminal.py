"""The REPL as a person meets it."""

import time

import pytest

from tests.terminal import Terminal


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
