"""The pages of `parvec serve`, from the request to the last byte."""

import html
import re
import statistics
from functools import partial
from urllib.parse import parse_qsl

from benchmarks.bench import benchmark, cpu_timed
from tests.browser import finished, serving

VIEWS = {
    "senses": "/word?q=power",
    "lines": "/lines?q=power",
    "lines, sorted and filtered": "/lines?q=power&sort=left&year.from=1800",
    "lines with their senses": "/lines?q=power&senses=1",
    "collocates": "/collocates?q=power",
    "review": "/review?q=power",
    "one line": "/line?id=1234",
    "a sentence": "/sentence?text=Congress+has+the+power+to+tax&at=17",
    "two groups": "/groups?a.year.to=1899&b.year.from=1950",
    "a statement that fills its page": "/statement?q=CONTEXTS+the+TOP+200",
}
_SHOWN = re.compile(r'class="made-by"><a href="\./statement\?([^"]*)"')
_WORD = "SELECT word, count FROM words WHERE regexp_full_match(word, '[a-z]+') ORDER BY abs(count - ?), word"


def _speeches(bench):
    return bench.store("sotu", [bench.data / "corpora/sotu.jsonl.xz"])


def _page(site, path):
    return finished(site.client, site.client.get(path)).raise_for_status().text


def _cpu_medians(bench, *functions):
    rounds = [[cpu_timed(function)[0] for function in functions] for _ in range(bench.size(9, 1))]
    return map(statistics.median, zip(*rounds, strict=True))


def _statements(page):
    """Those that the page shows, each with the word whose lines it shows, if any."""
    shown = [dict(parse_qsl(html.unescape(query))) for query in _SHOWN.findall(page)]
    return {link["q"]: link.get("why") for link in sorted(shown, key=len)}


def _ask(db, statements):
    for statement, word in statements.items():
        result = db.execute(statement)
        result.rows  # noqa: B018
        if word:
            result.why(word)


@benchmark
def views(bench):
    """CPU time of each view, against the statements that it shows, in an ordinary session"""
    with _speeches(bench) as db, serving(db._folder) as site:
        for name, path in list(VIEWS.items())[bench.size(0, 6) :]:
            ask = partial(_ask, db, _statements(_page(site, path)))
            ask()
            view, bare = _cpu_medians(bench, partial(_page, site, path), ask)
            yield f"{name}: {1e3 * view:.0f} ms against {1e3 * bare:.0f} ms, {view / bare:.2f} times"


@benchmark
def first_page(bench):
    """CPU time of the first page of a concordance of 100,000 lines, against one of 1,000"""
    with _speeches(bench) as db, serving(db._folder) as site:
        words = dict(db.query(_WORD, [lines]).row(0) for lines in (100_000, bench.size(1_000, 20)))
        yield " and ".join(f'"{word}" has {lines:,} lines' for word, lines in words.items())
        for name, order in (
            ("in the corpus's order", ""),
            ("by year", ":year"),
            ("by what follows", "right"),
        ):
            pages = [partial(_page, site, f"/lines?q={word}&sort={order}") for word in words]
            pages[0]()
            many, few = _cpu_medians(bench, *pages)
            yield f"{name}: {1e3 * many:.0f} ms against {1e3 * few:.0f} ms, {many / few:.2f} times"
