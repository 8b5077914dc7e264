"""Real models, held to what transformers itself gives."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import parvec
from parvec import ParvecError
from parvec.models.masked import hub, loading
from parvec.store.manifest import read_manifest

ROBERTA, BERT, XLM = (
    "FacebookAI/roberta-base",
    "google-bert/bert-base-uncased",
    "FacebookAI/xlm-roberta-base",
)
ENGLISH = """We took the coach to London and slept on the way.
The coach told the players to run faster.
The team fired its coach after the season.
The children rode home on the school bus.
He was an unscrupulous lawyer who cheated everyone.
The angry crowd looked on in bewilderment, late at night.
"""
GERMAN = (
    "Wir fuhren mit dem Zug nach Berlin.\nDer Zug hält an jedem Bahnhof.\nDas war ein kluger Zug.\n"
)


@pytest.fixture(scope="module")
def build(extra, tmp_path_factory):
    extra("transformers")

    def make(name, text=ENGLISH, **options):
        folder = tmp_path_factory.mktemp("masked")
        (folder / "a.txt").write_text(text, encoding="utf-8")
        db = parvec.connect(folder / "store", create=True)
        db.ingest(folder / "a.txt", lm=name, **options)
        return db

    return make


@pytest.fixture(scope="module", params=[BERT, ROBERTA])
def neural(build, request):
    with build(request.param) as db:
        yield db


def test_a_word_that_the_corpus_lacks_is_answered_by_the_model(neural):
    sentence = "They lived in a huge house by the sea."
    result = neural.execute(f'PARAPHRASE huge IN "{sentence}" TOP 5')
    assert set(result.rows["word"]) & {"large", "big"}
    assert any("rests on the model alone" in note for note in result.notes)
    ranked = neural.query(f'RANK angry, big FOR huge IN "{sentence}"')
    assert ranked["word"].to_list() == ["big", "angry"]
    for needing_lines in ("PARAPHRASE huge", f'SENSES huge IN "{sentence}"'):
        with pytest.raises(ParvecError, match="does not occur"):
            neural.query(needing_lines)


def reference(db, sentence, start):
    """Each word's probability at one piece of a sentence, from the whole model in float32."""
    import torch
    import transformers

    model = read_manifest(db._folder).model
    folder = hub.locate(model.name, model.revision)[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    pieces = tokenizer(" " + sentence.replace("_", tokenizer.mask_token), return_tensors="pt")
    with torch.inference_mode():
        logits = transformers.AutoModelForMaskedLM.from_pretrained(folder)(**pieces).logits
    odds = logits[0, pieces.char_to_token(start + 1)].softmax(dim=0)

    def probability(word):
        cuts = {
            tuple(tokenizer.encode(" " + w, add_special_tokens=False))
            for w in (word, word.title(), word.upper())
        }
        return sum(float(odds[cut[0]]) for cut in cuts if len(cut) == 1)

    return probability


def test_fillers_are_the_models_own(neural):
    for asked, sentence in [
        ("SUBSTITUTES IN 'We took the __ to London.'", "We took the _ to London."),
        ("SUBSTITUTES FOR coach IN 'We took the coach to London.'", "We took the coach to London."),
    ]:
        rows = neural.query(f"{asked} TOP 4")
        expected = np.log(list(map(reference(neural, sentence, 12), rows["word"])))
        found = rows["logprob"].to_numpy()
        assert found - found.mean() == pytest.approx(expected - expected.mean(), abs=0.5)  # 8 bits


def test_paraphrases_follow_the_sentence(neural):
    ride = neural.paraphrase("coach", "We boarded the coach at the station.", top=3)["word"]
    team = neural.paraphrase("coach", "The coach praised his team.", top=3)["word"]
    assert {"bus", "train"} & set(ride)
    assert {"manager", "trainer"} & set(team)
    assert not set(ride) & set(team)


def test_the_blend_is_a_weighted_sum(neural):
    sentence = "We boarded the coach."
    weights = {"corpus_weight": 1, "masked_weight": 2, "echo_weight": 3, "likeness_weight": 4}
    weights["closeness_weight"] = 5
    found = dict(neural.paraphrase("coach", sentence, top=1_000, **weights).drop("written").rows())
    plain = dict(neural.query("FROM paraphrase('coach', slot(?, 'coach'))", [sentence]).rows())
    fit = neural.query("SELECT unnest(fit(?, 'coach', []), recursive := true)", [sentence])
    _, masked, echo, likeness, closeness = fit.filter(word="bus").row(0)
    share = np.log(plain["bus"] / sum(plain.values()) + 0.001)
    expected = share + 2 * masked + 3 * echo + 4 * likeness + 5 * closeness
    assert found["bus"] == pytest.approx(expected, abs=1e-3)
    assert closeness > fit.filter(word="banana")["closeness"].item()
    paper = neural.query("EXPLAIN PARAPHRASE coach IN ? USING paper", [sentence]).item()
    assert "paraphrase(" in paper
    assert "blend(" not in paper


@pytest.mark.parametrize(
    "ending",
    [
        "TOP 7",
        "TOP 1000",
        "TOP 5 WITH corpus_weight = 9, masked_weight = -1",
        "TOP 30 WITH corpus_only = true",
        "WITH opposites = false",
    ],
)
def test_the_shortcut_gives_the_rows_of_the_public_sql(neural, ending):
    statement = f"PARAPHRASE coach IN 'We boarded the coach.' {ending}"
    public = neural.query(neural.query(f"EXPLAIN {statement}").item())
    assert_frame_equal(neural.query(statement), public, abs_tol=1e-3)
    assert len(public) == 1000 or "1000" not in ending


def test_weights_steer_the_shortlist(neural):
    def tried(weights):
        sql = f"SELECT unnest(fit_with('We boarded the coach.', 'coach', [], {weights}), recursive := true)"
        return neural.query(sql).filter(pl.col("closeness") > pl.col("closeness").min())["word"]

    assert "plane" in tried("0, 1, 0, 0, 0")
    assert "plane" not in tried("0, 0, 0, 1, 0")


def test_first_and_last_words(neural):
    first = neural.paraphrase("angry", "Angry workers left the mill.", top=3)["word"]
    last = neural.paraphrase("bewilderment", "She stared at him in bewilderment", top=3)["word"]
    assert {"furious", "enraged"} & set(first)
    assert {"confusion", "disbelief", "astonishment", "amazement"} & set(last)


@pytest.mark.parametrize("ending", ["", "USING corpus", "AS LEMMAS"])
def test_opposites_can_be_left_out(neural, ending):
    statement = f"PARAPHRASE late IN 'He arrived late in the evening.' TOP 20 {ending}"
    usual, kept, left = (
        neural.query(f"{statement} {setting}")["word"]
        for setting in ("", "WITH opposites = true", "WITH opposites = false")
    )
    assert "early" in usual and usual.equals(kept)
    assert not {"early", "earlier"} & set(left)
    assert len(left) == 20 and len(set(left) & set(usual)) > 14


def test_opposites_need_a_masked_model(shared_db):
    with pytest.raises(ParvecError, match="opposites needs a store with a masked"):
        shared_db.paraphrase("coach", opposites=False)


def test_candidates_never_reach_the_guesses(neural):
    Path("a.preprocessed").write_text("coach.n\t1\t3\tWe boarded the coach at the station .\n")
    guesses = []
    for gold in ("minibus 2;carriage 1;", "banana 2;"):
        Path("a.gold").write_text(f"coach.n 1 :: {gold}\n")
        neural.evaluate("lexsub", "a.preprocessed", answers="a.csv")
        guesses.append(pl.read_csv("a.csv")["guesses"].item())
    assert guesses[0] == guesses[1]


def test_words_are_whole_and_priors_finite(neural):
    words = neural.query("SELECT word, logprior FROM words WHERE count = 0")
    assert words["word"].str.contains(r"^[\p{Ll}\p{Lo}\p{M}]+$").all()
    assert not {"ing", "unbel", "tion"} & set(words["word"])
    assert words["logprior"].is_finite().all()


def test_several_pieces_are_one_slot_or_one_candidate(neural):
    found = neural.paraphrase("unscrupulous", "He is an unscrupulous banker who lies.", top=20)
    assert {"unethical", "corrupt", "dishonest", "ruthless", "evil"} & set(found["word"])
    ranked = neural.query("RANK busqzx, bus, minibus FOR coach IN 'We boarded the coach.'")
    assert ranked["word"].to_list() == ["bus", "minibus", "busqzx"]
    assert ranked["score"].n_unique() == 3


def test_special_tokens_are_text_and_long_sentences_are_cut(neural):
    with neural._session_lock.working() as engine:
        model = engine.calls.model.engine.pieces
    assert not set(model.of("a <mask> [MASK] [SEP] </s>")) & {model.mask, *model.closing}
    long = (
        "It rained and rained, " * 400 + "so we took the __ to London, " + "and it rained, " * 400
    )
    assert {"train", "bus", "ferry"} & set(neural.query("SUBSTITUTES IN ? TOP 5", [long])["word"])


def test_stored_vectors_need_no_model(neural, monkeypatch):
    expected = neural.paraphrase("coach")
    assert len(read_manifest(neural._folder).model.revision) == 40
    monkeypatch.setattr(loading, "load", lambda *_, **__: pytest.fail("the model was loaded"))
    with parvec.connect(neural._folder) as db:
        assert_frame_equal(db.paraphrase("coach"), expected)
        assert len(db.query("PARAPHRASE coach IN #3"))


def test_lazy_by_default_and_the_same_when_eager(neural, build):
    name = read_manifest(neural._folder).model.name
    with build(name) as lazy, build(name, lazy=False) as eager:
        assert lazy.query("FROM substitutes").is_empty()
        assert eager.query("SELECT bool_and(has_vector) FROM contexts").item()
        for word in ("coach", "unscrupulous"):
            lazy.paraphrase(word)
            sql = "FROM substitutes WHERE target = ? ORDER BY ALL"
            assert_frame_equal(lazy.query(sql, [word]), eager.query(sql, [word]), check_exact=True)


def test_sentencepiece_in_german(build):
    with build(XLM, GERMAN, language="de") as db:
        found = db.paraphrase("Zug", "Ich fahre mit dem Zug nach Hamburg.", top=5)
        assert {"bus", "auto", "bahn", "schiff"} & set(found["word"])
        assert db.query("FROM substitutes").filter(pl.col("word").str.contains("▁")).is_empty()


def test_a_folder_works_and_its_code_never_runs(build, tmp_path):
    folder = shutil.copytree(hub.locate(BERT, None)[0], tmp_path / "model")
    with build(folder) as db:
        assert len(read_manifest(db._folder).model.revision) == 64
    loading.started.cache_clear()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForMaskedLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(ParvecError, match="need their own code are refused"):
        build(folder)
    assert not Path("ran").exists()
    shutil.rmtree(folder)
