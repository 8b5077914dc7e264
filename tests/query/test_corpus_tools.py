"""COLLOCATES, KEYWORDS and patterns, against plain counts of the tokens that were ingested."""

import math
import random
import re
import statistics
from collections import Counter, namedtuple
from itertools import pairwise
from unittest import mock

import pytest

import parvec
from parvec import ParvecError
from parvec.store import excerpts

Token = namedtuple("Token", "word lemma pos place")
KINDS = [
    *[("saw", "see", "VERB"), ("saw", "saw", "NOUN"), ("sees", "see", "VERB")],
    *[("dog", "dog", "NOUN"), ("dogs", "dog", "NOUN"), ("dogs", "dog", "VERB")],
    *[("the", "the", "DET"), ("old", "old", "ADJ"), ("sort", "sort", "NOUN"), (",", ",", "PUNCT")],
]


def made_up():
    """Documents of sentences of tokens. The last has a hero, and the later ones like "old"."""
    chance, place = random.Random(0), iter(range(10**6))
    for number in range(8):
        kinds = KINDS + [KINDS[7]] * 2 * (number >= 4) + [("ahab", "ahab", "X")] * 9 * (number == 7)
        yield [
            [Token(*chance.choice(kinds), next(place)) for _ in range(chance.randint(1, 9))]
            for _ in range(chance.randint(15, 40))
        ]


DOCUMENTS = list(made_up())
SENTENCES = [sentence for document in DOCUMENTS for sentence in document]


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    """The sentences of the first five documents are read from excerpts, the others from Parquet."""
    folder, halves = tmp_path_factory.mktemp("tagged"), {1: [], excerpts.FEWEST: []}
    for number, document in enumerate(DOCUMENTS):
        lines = halves[1 if number < 5 else excerpts.FEWEST]
        lines.append(f'<text id="t{number}" year="{1900 + number}" sort="s{number % 2}">')
        for sentence in document:
            lines += ["<s>", *(f"{t.word}\t{t.pos}\t{t.lemma}" for t in sentence), "</s>"]
        lines.append("</text>")
    with parvec.connect(folder / "store", create=True) as db:
        for fewest, lines in halves.items():
            (path := folder / f"{fewest}.vrt").write_text("\n".join(lines))
            with mock.patch.object(excerpts, "FEWEST", fewest):
                db.ingest(path, lazy=True, order=2, language="en", workers=1)
        db.query("SET VARIABLE _most_excerpts = 1000")
        yield db


def pairs(sentences, is_node, offsets):
    for sentence in sentences:
        for i in (i for i, token in enumerate(sentence) if is_node(token)):
            near = (d for d in offsets if d and 0 <= i + d < len(sentence))
            yield from ((sentence[i + d], d) for d in near if sentence[i + d].word != ",")


@pytest.mark.parametrize(
    ("clauses", "offsets", "key", "documents"),
    [
        ("", range(-5, 6), lambda t: (t.word, None), DOCUMENTS),
        ("AS LEMMAS WITH window = 2", range(-2, 3), lambda t: (t.lemma, None), DOCUMENTS),
        ("BY pos WITH side = left", range(-5, 0), lambda t: (t.word, t.pos), DOCUMENTS),
        (
            "BY lemma, pos WHERE year < 1903 WITH window = sentence, side = right",
            range(99),
            lambda t: (t.lemma, t.pos),
            DOCUMENTS[:3],
        ),
    ],
)
def test_collocates(tagged, clauses, offsets, key, documents):
    sentences = [sentence for document in documents for sentence in document]
    tokens = [token for sentence in sentences for token in sentence]
    found = list(pairs(sentences, lambda t: t.lemma == "see", offsets))
    counts, frequencies = Counter(key(t) for t, _ in found), Counter(map(key, tokens))
    nodes = sum(t.lemma == "see" for t in tokens)
    rows = tagged.query(f"COLLOCATES LEMMA see {clauses}").rows(named=True)
    assert {(r["word"], r.get("pos")) for r in rows} == {k for k, n in counts.items() if n >= 3}
    for row in rows:
        own = row["word"], row.get("pos")
        lead = sum(1 if d < 0 else -1 for t, d in found if key(t) == own)
        assert (row["count"], row["frequency"]) == (counts[own], frequencies[own])
        dice = 2 * counts[own] / (nodes + frequencies[own])
        assert row["score"] == pytest.approx(14 + math.log2(dice))
        assert row["side"] == ("left" if lead > 0 else "right" if lead else "both")


@pytest.mark.parametrize(
    ("node", "near", "clauses"),
    [
        ("dogs", "", "WITH window = 5"),
        ("LEMMA see", "LEMMA", "WHERE year < 1905 WITH window = 2, side = left"),
        ("'the old'", "", "WITH window = sentence"),
        ("old", "", "SENSE 1 WITH window = 1, k = 2, contexts = 60, min_count = 1"),
    ],
)
def test_near_gives_the_lines_and_the_pairs_that_collocates_counts(tagged, node, near, clauses):
    rows = tagged.query(f"COLLOCATES {node} {'AS LEMMAS' if near else ''} {clauses}")
    assert len(rows) and ("SENSE" in clauses or (rows["count"] > rows["lines"]).any())
    clauses = clauses.removesuffix(", min_count = 1")
    for row in rows.head(3).rows(named=True):
        lines = tagged.query(
            f"CONTEXTS {node} NEAR {near} {row['word']} SHOW document_id {clauses}"
        )
        marked = [
            (line["before"] + line["target"] + line["after"])[span["char_start"] : span["char_end"]]
            for line in lines.rows(named=True)
            for span in line["collocate_spans"]
        ]
        assert (len(lines), len(marked)) == (row["lines"], row["count"])
        assert lines["document_id"].n_unique() == row["documents"]
        assert set(marked) <= {form for form, *kind in KINDS if row["word"] in (form, kind[0])}


def test_a_field_may_be_called_near(ingested):
    db = ingested(files={"a.jsonl": '{"near": true, "text": "The dog\'s bed is near the top."}'})
    for clauses in ("WHERE near", "WHERE near AND near = true TOP 1", "WHERE near NEAR bed"):
        assert len(db.query(f"CONTEXTS near {clauses}")) == 1
    assert len(db.query("""CONTEXTS "'s" NEAR near""")) == 1


def test_a_senses_collocates_are_those_that_set_it_apart(shared_db):
    settings = "WITH k = 2, contexts = 1000"
    lines = shared_db.query(f"CONTEXTS coach SHOW sense {settings}")
    sizes, near = Counter(lines["sense"]), {1: Counter(), 2: Counter()}
    for before, sense in lines.select("before", "sense").rows():
        near[sense].update(re.findall(r"\w+", before.lower())[-1:])
    rows = shared_db.query(f"COLLOCATES coach SENSE 1 {settings}, window = 1, side = left")
    expected = {
        word: (count, near[2][word])
        for word, count in near[1].items()
        if count >= 3 and count / sizes[1] >= 2 * near[2][word] / sizes[2]
    }
    assert {w: (n, m) for w, n, m in rows.select("word", "count", "elsewhere").rows()} == expected
    for score, count, frequency in rows.select("score", "count", "frequency").rows():
        assert score == pytest.approx(14 + math.log2(2 * count / (sizes[1] + frequency)))


@pytest.mark.parametrize(
    ("clauses", "key", "kept"),
    [
        ("", lambda t: t.word, lambda s: True),
        ("AS LEMMAS FOR the", lambda t: t.lemma, lambda s: any(t.word == "the" for t in s)),
    ],
)
def test_keywords(tagged, clauses, key, kept):
    counts = [Counter(key(t) for s in filter(kept, document) for t in s) for document in DOCUMENTS]
    rows = tagged.query(f"KEYWORDS BETWEEN (year < 1904) AND (year >= 1904) {clauses}")
    assert rows["word"].to_list() == ["old", "ahab"]
    for row in rows.rows(named=True):
        means, variances, totals, sizes = [], [], [], []
        for group in (counts[:4], counts[4:]):
            rates = [c[row["word"]] / c.total() for c in group]
            means.append(statistics.mean(rates))
            chance = means[-1] * statistics.mean(1 / c.total() for c in group)
            variances.append(max(statistics.variance(rates), chance) / 4)
            totals.append(sum(c[row["word"]] for c in group))
            sizes.append(sum(c.total() for c in group))
        assert row["score"] == pytest.approx((means[1] - means[0]) / math.sqrt(sum(variances)))
        assert [row["first"], row["second"]] == totals
        ratio = (totals[1] / sizes[1]) / ((totals[0] or 0.5) / sizes[0])
        assert row["log_ratio"] == pytest.approx(math.log2(ratio))
        gaps = (abs(c[row["word"]] / totals[1] - c.total() / sizes[1]) for c in counts[4:])
        assert row["spread"] == pytest.approx(1 - sum(gaps) / 2)
        assert row["documents"] == sum(row["word"] in c for c in counts[4:])


TESTS = {
    "[]": lambda t: True,
    '"The"%c': lambda t: t.word == "the",
    '"dogs?"': lambda t: t.word in ("dog", "dogs"),
    '[lemma="see"]': lambda t: t.lemma == "see",
    '[lemma!="see" & word="s.*"]': lambda t: t.lemma != "see" and t.word[0] == "s",
    '[!(pos="N.*" | word=",")]': lambda t: t.pos != "NOUN" and t.word != ",",
    '[pos="VERB"]': lambda t: t.pos == "VERB",
}
REPEATS = {"": (1, 1), " ": (1, 1), "?": (0, 1), "*": (0, 9), "+": (1, 9), "{2,3}": (2, 3)}


def ends(steps, sentence, start):
    """Every place where a match from `start` can end."""
    places = {start}
    for test, repeat in steps:
        least, most = REPEATS[repeat]
        places = {
            at + n
            for at in places
            for n in range(least, min(most, len(sentence) - at) + 1)
            if all(map(TESTS[test], sentence[at : at + n]))
        }
    return places


@pytest.mark.parametrize("seed", range(12))
def test_patterns(tagged, seed):
    chance = random.Random(seed)

    def series():
        steps = [(chance.choice(list(TESTS)), chance.choice(list(REPEATS))) for _ in range(2)]
        steps.insert(chance.randrange(3), (chance.choice(list(TESTS)), ""))
        return steps

    choices, expected = [series() for _ in range(1 + seed % 2)], []
    for sentence in SENTENCES:
        starts = {}
        for start in range(len(sentence)):
            if found := {end for steps in choices for end in ends(steps, sentence, start)}:
                starts.setdefault(min(found), start)
        expected += [sentence[start:end] for end, start in starts.items()]
    pattern = " | ".join(" ".join(map("".join, steps)) for steps in choices)
    rows = tagged.query("CONTEXTS MATCHING ?", [pattern])
    assert expected
    assert [(i, text.replace(" ", "")) for i, text in rows["context_id", "target"].rows()] == [
        (match[0].place + 10**12 * (len(match) - 1), "".join(t.word for t in match))
        for match in expected
    ]


def test_a_words_lines_within_a_pattern(tagged):
    expected = [
        token.place
        for document in DOCUMENTS[1::2]
        for sentence in document
        for before, token in pairwise(sentence)
        if before.pos == "ADJ" and token.word == "sort"
    ]
    rows = tagged.query("""CONTEXTS sort MATCHING '[pos="ADJ"] "sort"' WHERE sort = 's1'""")
    assert rows["context_id"].to_list() == expected


def test_sort(tagged):
    lines = tagged.query("CONTEXTS sort SHOW year").rows()
    orders = {
        "left": lambda line: re.findall(r"\w+", line[2])[::-1],
        "year DESC, right": lambda line: (-line[5], re.findall(r"\w+", line[4])),
    }
    for keys, order in orders.items():
        rows = tagged.query(f"CONTEXTS sort SHOW year WHERE sort = sort SORT {keys} TOP 40")
        assert rows.rows() == sorted(lines, key=order)[:40]


@pytest.mark.parametrize("keys", ["left", "right", "left DESC", "right DESC, left"])
def test_a_page_of_sorted_lines_is_a_slice_of_them_all(shared_db, keys):
    lines = shared_db.query(f"CONTEXTS the SORT {keys}")["context_id"].to_list()
    for offset in (0, 37, len(lines) - 5):
        page = shared_db.query(f"CONTEXTS the SORT {keys} TOP 9 OFFSET {offset}")
        assert page["context_id"].to_list() == lines[offset : offset + 9]
        assert set(page["total"]) == {len(lines)}


@pytest.mark.parametrize("text", ["", " -- ", "“Élan, e\u0301tat!” ", "\u0301İz 4 東京。", "a-b'c"])
def test_the_nearest_word_is_the_first_that_a_sort_looks_at(shared_db, text):
    sql = "SELECT _sort_words($1), _opening_word($1), _closing_word($1)"
    words, opening, closing = shared_db.query(sql, [text]).row(0)
    empty = shared_db.query("SELECT _sort_key('')").item()
    assert (opening, closing) == ((words[0], words[-1]) if words else (empty, empty))


def test_around_stays_in_the_document(tagged):
    ids = DOCUMENTS[1][1][0].place, DOCUMENTS[1][-1][0].place
    rows = tagged.query("CONTEXTS #{}, #{} AROUND 2 SORT context_id DESC".format(*ids))
    assert ["".join(row[2:]).replace(" ", "") for row in rows.rows()] == [
        "".join(token.word for sentence in part for token in sentence)
        for part in (DOCUMENTS[1][-3:], DOCUMENTS[1][:4])
    ]


def test_groups_that_overlap_get_a_warning(tagged):
    assert not tagged.execute("KEYWORDS BETWEEN (year < 1904) AND (year >= 1904)").notes
    notes = tagged.execute("KEYWORDS BETWEEN (year <= 1904) AND (year >= 1903)").notes
    assert notes == ["the groups overlap: both have 2 documents"]


@pytest.mark.parametrize(
    "statement",
    [
        """CONTEXTS coach MATCHING '[] "coach"' SENSE 1 SHOW sense SORT right TOP 3 AROUND 1""",
        "CONTEXTS coach SHOW sense, document.year SORT left TOP 3",
        """CONTEXTS MATCHING '"Zürich" "\\."' WHERE document.year > 1850 SAMPLE 4 SHOW year""",
        """COLLOCATES "national interest" MATCHING '"the" "national"'""",
        "KEYWORDS FOR coach SENSE 1 BETWEEN (year < 1900) AND (year > 1900) WITH min_count = 1",
    ],
)
def test_clauses_combine_and_their_sql_runs_as_it_is(shared_db, statement):
    rows = shared_db.query(statement)
    assert len(rows) and not rows.drop("score").null_count().sum_horizontal().item()
    assert shared_db.query(shared_db.query(f"EXPLAIN {statement}").item()).equals(rows)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("""CONTEXTS MATCHING '"a" within <s/>'""", "CQL's within"),
        ("""CONTEXTS MATCHING '<s> "a"'""", "CQL's structures"),
        ("""CONTEXTS MATCHING '1:[] 2:[] & 1.pos = 2.pos'""", "CQL's global conditions"),
        ("""CONTEXTS MATCHING '(meet "a" "b" -1 1)'""", "CQL's meet"),
        ("""CONTEXTS MATCHING '"a"%d'""", "CQL's flag %d"),
        ("""CONTEXTS MATCHING '[tag="N"]'""", 'no attribute "tag"'),
        ("""CONTEXTS MATCHING '[pos="N"]'""", "needs part-of-speech tags"),
        ("""CONTEXTS MATCHING '"(a"'""", "no regular expression"),
        ("""CONTEXTS MATCHING '"a"?'""", "no token at all"),
        ("""CONTEXTS MATCHING '"a"{3,2}'""", "cannot repeat"),
        ("""CONTEXTS MATCHING '"the coach"'""", "no spaces"),
        ("""CONTEXTS MATCHING 'coach'""", "unexpected coach"),
        ("""CONTEXTS MATCHING '["a"'""", "unexpected"),
        ("""CONTEXTS MATCHING ''""", "ends too soon"),
        ("""CONTEXTS MATCHING '"a"' SENSE 1""", "of one word"),
        ("CONTEXTS coach SORT yeer", 'no column "yeer"'),
        ("COLLOCATES #3", "not an id"),
        ("""COLLOCATES MATCHING '"a"'""", "needs a word"),
        ("COLLOCATES coach BY year", "BY lemma, pos"),
        ("KEYWORDS BETWEEN (year < 0) AND (year > 0)", "no document"),
        ("KEYWORDS BETWEEN (yeer < 0) AND (year > 0)", 'no column "yeer"'),
    ],
)
def test_refusals(shared_db, statement, message):
    with pytest.raises(ParvecError, match=re.escape(message)):
        shared_db.query(statement)
