"""How the corpus tools grow with the corpus."""

import statistics

from benchmarks.bench import benchmark, cpu_timed

STATEMENTS = {
    "COLLOCATES": 'COLLOCATES "{}"',
    "a three-word pattern": """CONTEXTS MATCHING '"the" "{}" "of"'""",
}
_WORDS = """SELECT word FROM words WHERE count > 0 AND regexp_full_match(word, '[a-z]+')
    ORDER BY abs(count - ?), word LIMIT ?"""


def _seconds(db, statement, word):
    return cpu_timed(db.query, statement.format(word))[0]


@benchmark
def corpus_tools(bench):
    """collocates and a pattern for words of 2,000 lines, in all of Wikipedia against its first file"""
    with bench.store("wikipedia-1", bench.wikipedia[:1]) as small, bench.store() as large:
        wanted = [bench.size(2_000, 20), bench.size(5, 1)]
        words = [db.query(_WORDS, wanted)["word"] for db in (small, large)]
        for db, own in zip((small, large), words, strict=True):
            db.query(f'CONTEXTS "{own[0]}" TOP 1')  # loads the macros and the files' footers
        for name, statement in STATEMENTS.items():
            rounds = [
                (_seconds(small, statement, one), _seconds(large, statement, other))
                for one, other in zip(*words, strict=True)
            ]
            few, many = map(statistics.median, zip(*rounds, strict=True))
            yield f"{name}: {1e3 * few:.0f} ms and {1e3 * many:.0f} ms, {many / few:.1f} times"
