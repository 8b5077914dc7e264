"""The readers of labelled uses, their store, and the measures of agreement."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from parvec import ParvecError
from parvec.engine.encodings import Encodings
from parvec.evaluate import kept_vectors, sense_measures
from parvec.evaluate.uses import read_uses
from parvec.evaluate.uses_store import store_of_uses
from parvec.query.syntax import Statement
from parvec.text.files import Source

LAYOUTS = {
    "dwug": {
        "data/bank_nn/uses.csv": "lemma\tgrouping\tidentifier\tcontext\tindexes_target_token\n"
        'bank\t1\ta\t "Cafe\u0301 banks.\t8:13\nbank\t2\tb\tA bank.\t2:6\n',
        "clusters/opt/bank_nn.csv": "identifier\tcluster\na\t3\nb\t-1\n",
    },
    "coarse": {"bank/test.data.txt": "1\tthe bank 's loan .\n", "bank/test.gold.txt": "1\n"},
    "semeval": {
        "inner/keys/gold/all.key": "bank.n bank.n.1 shore/2 money/4\n",
        "inner/contexts/xml-format/bank.n.xml": '<i><instance id="bank.n.1" tokenStart="4" '
        'tokenEnd="8">A &amp; bank</instance><instance id="x" tokenStart="0" tokenEnd="1"/></i>',
    },
    "semcor": {
        "dev.csv": "sentence,lemma,lexsn,wnsn,pos,position\n"
        '"At_last , a bank .",bank,1:14,1,NN,"(12, 16)"\n'
    },
    "table": {
        "t.csv": "Word;Sentence;Offset;Sense\nbank;Banks bank;6;v\nbank;Two banks.;;n\ngo;I went;2;v\n"
    },
}
EXPECTED = {
    "dwug": [("bank_nn", '"Café [banks].', {"3": 1}), ("bank_nn", "A [bank].", {})],
    "coarse": [("bank", "the [bank]'s loan.", {"1": 1})],
    "semeval": [("bank.n", "A & [bank]", {"shore": 0.5, "money": 1})],
    "semcor": [("bank.n", "At last, a [bank].", {"1:14": 1})],
    "table": [
        ("bank", "Banks [bank]", {"v": 1}),
        ("bank", "Two [banks].", {"n": 1}),
        ("go", "I [went]", {"v": 1}),
    ],
}


def written(files):
    for name, content in files.items():
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    return Source.of("set")


def marked(text, start, end):
    return f"{text[:start]}[{text[start:end]}]{text[end:]}"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(layout):
    uses = read_uses(written(LAYOUTS[layout]))
    assert [(use.word, marked(*use.place), use.grades) for use in uses] == EXPECTED[layout]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "x"}, "not a folder of DWUG"),
        ({"t.csv": "word,sentence\na,a b\n"}, "lacks sense"),
        ({"t.csv": "word,sentence,sense\nb,b b,1\n"}, "line 2: .* occurs 2 times"),
        ({"t.csv": "word,sentence,offset,sense\nb,abc b,1,1\n"}, "no word starts at offset 1"),
        ({"b/test.data.txt": "5\ta b\n", "b/test.gold.txt": "1\n"}, "not the index"),
        ({"b/test.data.txt": "1\ta b\n", "b/test.gold.txt": ""}, "0 senses for 1"),
        ({"data/b/uses.csv": "identifier\tcontext\n"}, "lacks grouping"),
    ],
)
def test_a_faulty_set_is_named(files, message):
    with pytest.raises(ParvecError, match=message):
        read_uses(written(files))


def test_a_word_of_the_store_has_just_its_uses(shared_db):
    rows = "coach,A coach and a bus.,1\nbus,A coach and a bus.,1\ncoach,Two coaches left.,2\n"
    rows += "bus,The bus hit two coaches.,1\n"
    uses = read_uses(written({"t.csv": "word,sentence,sense\n" + rows}))
    with shared_db._session_lock.working() as engine, store_of_uses(engine, uses) as store:
        lines = store.engine.ask(Statement("CONTEXTS", targets=[store.targets["coach"]]))
        assert lines.rows.frame()["context_id"].to_list() == store.context_ids[:3:2]
        store.engine.vector_provider.ensure_vectors(["coaches"])
        best = store.engine.database.value("SELECT subvec(?)[:3]", [store.context_ids[2]])
    assert {entry["word"] for entry in best} == {"coaches", "buses", "trains"}


def test_the_embeddings_of_a_set_are_computed_once(shared_db, tmp_path, monkeypatch):
    db, text = shared_db, "we took the coach to london . the coach told the team to run ."
    monkeypatch.setattr(kept_vectors, "cache_folder", lambda: tmp_path / "cache")
    rows = [
        f"coach,{word} coach {'run' * (n % 2)},{n % 2}\n"
        for n, word in enumerate(text.split()[4:8] * 3)
    ]
    Path("t.csv").write_text("word,sentence,sense\n" + "".join(rows))
    passes, compute = [], Encodings._compute
    monkeypatch.setattr(Encodings, "_compute", lambda *given: passes.append(compute(*given)))

    def computes():
        passes.clear()
        answers.append(str(db.evaluate("senses", "t.csv")))
        return bool(passes)

    answers = []
    assert [computes(), computes()] == [True, False]
    next(tmp_path.glob("cache/uses-*/encodings-*")).write_bytes(b"damaged")
    assert [computes(), computes()] == [True, False]
    assert len(set(answers)) == 1


def test_same_sense_is_scored_against_peoples(shared_db):
    bus, team = "We boarded the coach to York.", "Our club fired the coach today."
    pairs = [
        {"id": str(n), "sentence1": bus, "start1": "15", "end1": "20"}
        | {"sentence2": other, "start2": other.index("coach"), "end2": other.index("coach") + 5}
        for n, other in enumerate([bus, team, team, bus])
    ]
    Path("dev.data").write_text(json.dumps(pairs))
    Path("dev.gold").write_text(json.dumps([{"id": str(n), "tag": "TFFF"[n]} for n in range(4)]))
    found = dict(shared_db.evaluate("same-sense", "dev.data").rows())
    assert [found[name] for name in ("accuracy", "AUC", "scored")] == pytest.approx(
        [75, 250 / 3, 4]
    )
    Path("dev.gold").write_text("[]")
    with pytest.raises(ParvecError, match="not in MCL-WiC's layout"):
        shared_db.evaluate("same-sense", "dev.data")


def test_the_rand_index_is_scikit_learns():
    chance = random.Random(0)
    for _ in range(50):
        size = chance.randint(1, 12)
        one, other = (chance.choices(range(chance.randint(1, 4)), k=size) for _ in range(2))
        expected = adjusted_rand_score(one, other)
        assert sense_measures.adjusted_rand(one, other) == pytest.approx(expected)


def test_the_fuzzy_measures_are_the_official_scorers():
    """The figures are what fuzzy-bcubed.jar and fuzzy-nmi.jar print for these grades."""
    gold = np.array([[4, 0, 0], [4, 2, 0], [0, 4, 0], [1, 4, 0], [0, 0, 4], [4, 0, 0], [0, 4, 3]])
    found = np.array([[4, 0], [4, 0], [0, 4], [2, 4], [0, 4], [4, 1], [4, 0]])
    assert sense_measures.fuzzy_b_cubed(gold / 4, found / 4) == pytest.approx(
        (0.61071428, 0.46230158)
    )
    assert sense_measures.fuzzy_nmi(gold / 4, found / 4) == pytest.approx(0.28128429)
