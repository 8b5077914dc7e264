"""Changing senses and labels. Each form says what its visitor saw, so that nothing is replaced unseen."""

import re

from starlette.responses import JSONResponse, RedirectResponse, Response

from parvec import ParvecError, frontend
from parvec.progress import counted, some_of
from parvec.web import phrasing
from parvec.web.headword import Headword, sense_asked, sense_key
from parvec.web.site import Notice
from parvec.web.visit import Asked, Row, Visit

_STEPS = 100
_EDITS = {
    "order": "the senses of {} put in order",
    "marking": "a sense of {} marked",
    "choice": "the examples of {} changed",
}
_OWN_PAGE = re.compile(r"\./[a-z]*([?#][!-~]*)?")


def label(visit: Visit) -> Response:
    """Gives the lines `id`, or a whole `sense`, a `name` or else the sense `to`. With `remove`, they
    lose their labels. What was seen is in `was.ID`, or in `old_name`, `old_gloss` and `last_step`.
    """
    headword, ids = Headword.of(visit), list(dict.fromkeys(visit.numbers("id")))
    if not (ids or visit.text("sense")):
        raise ParvecError("no line is ticked", "go back, and tick the lines to be moved")
    try:
        statement = _of_lines(visit, headword, ids) if ids else _of_sense(visit, headword)
    except ParvecError as error:
        return _refused(visit, headword, ids, error)
    if (asked := visit.ask(statement)).error:
        return _refused(visit, headword, ids, asked.error)
    return done(visit, asked, "Saved", is_undone=False)


def _text_or_null(text: str) -> str:
    return phrasing.quoted(text) if text else "NULL"


def _destination(visit: Visit) -> str:
    if visit.text("remove"):
        return "NULL"
    if name := visit.text("name"):
        return phrasing.quoted(name)
    if not visit.text("to"):
        raise ParvecError("no sense is chosen", "choose one, or type the name of a new one")
    return f"SENSE {phrasing.quoted(visit.text('to'))}"


def _of_lines(visit: Visit, headword: Headword, ids: list[int]) -> str:
    splits = visit.text("name") and not visit.text("remove")
    seen = [_text_or_null(visit.text(f"was.{line}")) for line in ids]
    return phrasing.statement(
        f"LABEL {headword.target}",
        in_=", ".join(f"#{line}" for line in ids),
        as_=_destination(visit) + (" SPLIT" if splits else ""),
        was=", ".join(seen if len(set(seen)) > 1 else seen[:1]),
    )


def _of_sense(visit: Visit, headword: Headword) -> str:
    if visit.text("remove"):
        _require_seen_labels(visit)
    has_gloss = "gloss" in visit.given and visit.text("gloss") != visit.text("old_gloss")
    return phrasing.statement(
        f"LABEL {headword.target}",
        sense=sense_asked(visit),
        as_=_destination(visit),
        gloss=phrasing.quoted(visit.text("gloss")) if has_gloss else None,
        was=", ".join(_text_or_null(visit.text(name)) for name in ("old_name", "old_gloss")),
    )


def _require_seen_labels(visit: Visit) -> None:
    sql = "SELECT labelled_by FROM labels WHERE ':' || sense_id = ? AND step > ?"
    since = visit.session.query(sql, [visit.text("sense"), visit.number("last_step", 0)])
    if len(since):
        people = ", ".join(sorted(set(since["labelled_by"])))
        raise ParvecError(f"{people} has since given this sense {counted(len(since), 'line')}")


def last_step(visit: Visit) -> int:
    return int(visit.session.query("SELECT coalesce(max(step), 0) FROM steps").item())


def labels_of(visit: Visit, senses: Asked) -> dict[int, Row]:
    """What people have said of a word's lines."""
    sql = """SELECT context_id, sense_id, name, labelled_by FROM labels
        WHERE list_contains(?::TEXT[], sense_id)"""
    rows = visit.session.query(sql, [[sense["sense_id"] for sense in senses.rows]]).to_dicts()
    return {row["context_id"]: row for row in rows}


def _refused(visit: Visit, headword: Headword, ids: list[int], error: ParvecError) -> Response:
    """Shows how things stand now, beside what was typed, which can then be saved knowingly."""
    senses = visit.ask(f"SENSES {headword.target}")
    labels = labels_of(visit, senses)
    now = {line: labels.get(line, {}) for line in ids}
    changed = {n: now[n] for n in ids if now[n].get("sense_id", "") != visit.text(f"was.{n}")}
    if visit.wants_json:
        return JSONResponse({"error": error.reason, "now": next(iter(changed.values()), None)}, 400)
    response = visit.page(
        "refused.html",
        error=error,
        headword=headword,
        senses=senses,
        sense=next((row for row in senses.rows if sense_key(row) == visit.text("sense")), None),
        now=now,
        changed=changed,
        last_step=last_step(visit),
        back=_back(visit),
    )
    response.status_code = 400
    return response


def undo(visit: Visit) -> Response:
    return _taken(visit, "UNDO", "Undone", is_undone=True)


def redo(visit: Visit) -> Response:
    return _taken(visit, "REDO", "Redone", is_undone=False)


def _taken(visit: Visit, verb: str, outcome: str, is_undone: bool) -> Response:
    if not visit.text("step"):
        raise ParvecError("no step is named", "“History” lists them")
    asked = visit.ask(f"{verb} STEP {visit.number('step', 0)}")
    if asked.error:
        raise ParvecError(asked.error.reason)  # its hint is for a terminal
    return done(visit, asked, outcome, is_undone)


def done(visit: Visit, asked: Asked, outcome: str, is_undone: bool) -> Response:
    assert asked.result
    step = asked.rows[0]["step"]
    if visit.wants_json:
        return JSONResponse({"step": step})
    (taken,) = frontend.steps(visit.session, 1, step)
    notes = tuple(note for note in asked.result.notes if not note.startswith("computing "))
    notice = Notice(f"{outcome}: {described(taken)}.", asked.statement, notes, step, is_undone)
    visit.site.notices[_back(visit).partition("#")[0]] = notice
    return RedirectResponse(_back(visit), 303)


def _back(visit: Visit) -> str:
    return back if _OWN_PAGE.fullmatch(back := visit.text("back")) else "./"


def history(visit: Visit) -> Response:
    steps = frontend.steps(visit.session, _STEPS)
    return visit.page("history.html", steps=steps, described=described, person=frontend.person())


def described(step: Row) -> str:
    if defined := [entry["headword"] for entry in step["entries"] if entry["kind"] == "definition"]:
        return f"a dictionary’s senses of {some_of([f'“{w}”' for w in dict.fromkeys(defined)])}"
    return "; ".join(dict.fromkeys(filter(None, map(_entry_described, step["entries"]))))


def _entry_described(entry: Row) -> str | None:
    word, name = f"“{entry['headword']}”", entry["name"]
    if entry["kind"] == "merge":
        return f"two senses of {word} merged"
    if entry["kind"] == "cut":
        return f"the senses of {word} found afresh"
    if entry["kind"] == "naming":
        named = [f"named “{name}”" if name else "left unnamed"] if name is not None else []
        glossed = [f"glossed “{entry['gloss']}”"] if entry["gloss"] else []
        return f"a sense of {word} {' and '.join(named + glossed) or 'left without a gloss'}"
    if entry["kind"] in _EDITS:
        return _EDITS[entry["kind"]].format(word)
    if not entry["lines"]:
        return None
    lines = f"{counted(len(entry['lines']), 'line')} of {word}"
    if name:
        return f"{lines} as “{name}”"
    return f"{lines} in an unnamed sense" if entry["sense_id"] else f"{lines} with no label"
