"""Each engine, held to what transformers itself gives, on tiny models of each architecture."""

import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import pytest

from parvec import ParvecError
from parvec.models.masked import loading
from parvec.models.masked.engine import Fork, Passage
from parvec.models.masked.onnx import conversion
from parvec.models.masked.pieces import Pieces
from parvec.store.manifest import read_manifest
from tests.models import tiny_models

FAMILY = ["bert", "roberta", "xlm-roberta", "camembert", "distilbert"]
TOLERANCES = {"onnx-float32": 1e-4, "torch-float32": 1e-4, "onnx-int8": 0.1, "torch-bfloat16": 0.2}
TEXT = "We took the coach to London.\nThe coach told its players to run.\nZebras slept at home\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PARVEC_CACHE", str(tmp_path / "cache"))
    loading.started.cache_clear()
    return tmp_path / "cache"


@pytest.fixture
def tiny(extra, tmp_path):
    extra("transformers")
    return lambda architecture="bert", **options: tiny_models.write(
        tmp_path / architecture, architecture, **options
    )


def engine_of(folder, name=None):
    return loading.load(str(folder), None, name, "cpu").engine


def passage(engine, text):
    pieces = engine.pieces.opening + engine.pieces.of(text) + engine.pieces.closing
    return Passage(pieces, tuple(range(len(pieces))))


def theirs(folder, pieces):
    import torch
    import transformers

    with torch.inference_mode():
        model = transformers.AutoModelForMaskedLM.from_pretrained(folder)
        found = model(torch.tensor([pieces]), output_hidden_states=True)
    return centred(found.logits[0].numpy()), found.hidden_states[2][0].numpy()


def centred(logits):
    return logits - logits.mean(axis=1, keepdims=True)


def logits(engine, reading):
    return centred(engine.products(reading.final) + engine.outputs.bias)


@pytest.mark.parametrize("architecture", FAMILY)
@pytest.mark.parametrize("tied", [True, False])
def test_every_engine_gives_what_transformers_gives(tiny, architecture, tied):
    folder = tiny(architecture, tie_word_embeddings=tied)
    for name, tolerance in TOLERANCES.items():
        engine = engine_of(folder, name)
        asked = [passage(engine, "we took the bus"), passage(engine, "the players slept, zz.")]
        for given, reading in zip(asked, engine.read(asked, [2]), strict=True):
            expected, states = theirs(folder, given.pieces)
            assert logits(engine, reading) == pytest.approx(expected, abs=tolerance), name
            assert reading.states[0] == pytest.approx(states, abs=tolerance), name


def amend(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def assert_as_transformers(folder, engine):
    asked = passage(engine, "we took the bus")
    expected = theirs(folder, asked.pieces)[0]
    assert logits(engine, engine.read([asked])[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
def test_a_checkpoints_own_output_matrix_outranks_its_config(tiny, architecture):
    folder = tiny(architecture, tie_word_embeddings=False)
    amend(folder / "config.json", tie_word_embeddings=True)
    assert_as_transformers(folder, engine_of(folder, "onnx-float32"))


@pytest.mark.parametrize("padding", [0, 3, 6])  # the opening piece, the unknown one, and a word
def test_a_padding_id_that_text_can_have_goes_to_torch(tiny, padding):
    folder = tiny("roberta")
    amend(folder / "config.json", pad_token_id=padding)
    loaded = loading.load(str(folder), None, None, "cpu")
    assert (loaded.engine_name, loaded.engine.can_continue) == ("torch-float32", False)
    assert_as_transformers(folder, loaded.engine)
    loaded.engine.read([Passage((7,) * loaded.engine.window, (0,))])
    with pytest.raises(ParvecError, match="padding id"):
        engine_of(folder, "onnx-int8")


@pytest.mark.parametrize("architecture", ["bert", "distilbert", "roberta"])
def test_text_is_cut_as_transformers_cuts_it(tiny, architecture):
    import transformers

    folder, text = tiny(architecture), "We took Zébras, the 東京 bus"
    saved = json.loads((folder / "tokenizer.json").read_text())["normalizer"]
    classes = ["BertTokenizer", "DistilBertTokenizerFast", "PreTrainedTokenizerFast"]
    choices = [{}, {"do_lower_case": True}, {"do_lower_case": False}, {"strip_accents": False}]
    for lowercase, name, settings in product([True, False], classes, choices):
        amend(folder / "tokenizer.json", normalizer=saved | {"lowercase": lowercase})
        settings = settings | {"tokenizer_class": name}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        expected = transformers.AutoTokenizer.from_pretrained(folder)(text)["input_ids"][1:-1]
        assert list(Pieces.from_folder(folder).of(text)) == expected, (lowercase, settings)


@pytest.mark.parametrize("place", ["config.json", "tokenizer_config.json"])
def test_a_japanese_bert_is_refused(tiny, place):
    folder = tiny()
    (folder / "tokenizer_config.json").write_text("{}")
    amend(folder / place, tokenizer_class="BertJapaneseTokenizer")
    with pytest.raises(ParvecError, match="splitter of Japanese words"):
        engine_of(folder)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
def test_branches_are_those_of_an_attention_mask(tiny, architecture):
    folder, found = tiny(architecture), []
    for name in ("onnx-float32", "torch-float32"):
        engine = engine_of(folder, name)
        (prefix,) = engine.read([passage(engine, "we took the coach to london")], [2])
        words = [engine.pieces.of(word) for word in ("coach", "bus", "zebra")]
        continuations = engine.read([Passage(w, (0,), Fork(prefix, 4, 5, 4)) for w in words], [2])
        assert continuations[0].final[0] == pytest.approx(prefix.final[4], abs=1e-4)
        found.append(
            np.concatenate([logits(engine, continuation) for continuation in continuations])
        )
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_8_bit_rows_are_the_same_to_the_bit_in_any_company(tiny):
    engine, chance = engine_of(tiny()), random.Random(1)
    texts = (" ".join(chance.choices(tiny_models.WORDS, k=chance.randint(1, 9))) for _ in range(60))
    asked = [passage(engine, text) for text in texts]
    prefixes = engine.read(asked)
    forks = [Fork(prefix, 1, 2, 1) for prefix in prefixes[:5]]
    continuations = [Passage((piece,), (0,), fork) for fork in forks for piece in (4, 7, 9)]
    for given, reading in zip(
        asked + continuations, prefixes + engine.read(continuations), strict=True
    ):
        assert np.array_equal(logits(engine, engine.read([given])[0]), logits(engine, reading))


@pytest.mark.parametrize("architecture", ["electra", "deberta-v2", "albert"])
def test_other_architectures_run_on_torch(tiny, ingested, architecture):
    folder = tiny(architecture)
    db = ingested(files={"a.txt": TEXT}, lm=str(folder), lazy=False)
    assert read_manifest(db._folder).model.details["engine"] == "torch-float32"
    assert len(db.paraphrase("zebras", "The zebras took a bus", top=3)) == 3
    assert_as_transformers(folder, engine_of(folder))
    with pytest.raises(ParvecError, match="not plain BERT's"):
        engine_of(folder, "onnx-int8")


@pytest.mark.parametrize(
    ("architecture", "options", "reason"),
    [
        ("bart", {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1}, "has a decoder"),
        ("bert", {"words": ["1", "2"], "letters": ["3"]}, "none of its pieces is a whole word"),
        ("bert", {"max_position_embeddings": 8}, "reads only 8 pieces"),
        ("deberta-v2", {"legacy": False}, "cannot load"),
    ],
)
def test_a_model_that_will_not_work_is_refused(tiny, ingested, architecture, options, reason):
    with pytest.raises(ParvecError, match=reason):
        ingested(files={"a.txt": TEXT}, lm=str(tiny(architecture, **options)))


@pytest.mark.parametrize(
    ("architecture", "tokeniser", "reason"),
    [
        ("roberta", "BertweetTokenizer", "where in the text its pieces lie"),
        ("flaubert", "FlaubertTokenizer", "cannot load"),  # it may lack a library, or else offsets
    ],
)
def test_a_tokeniser_without_offsets_is_refused(tiny, architecture, tokeniser, reason):
    folder = tiny(architecture)
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokeniser}))
    (folder / "vocab.json").write_text('{"a": 0, "b": 1}')
    for name in ("vocab.txt", "bpe.codes", "merges.txt"):
        (folder / name).write_text("a b 1\n")
    with pytest.raises(ParvecError, match=reason):
        engine_of(folder)


def test_weights_in_bfloat16_are_converted(tiny, extra):
    import transformers

    folder = tiny()
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    model.to(extra("torch").bfloat16).save_pretrained(folder)
    ours, torchs = (engine_of(folder, name) for name in ("onnx-float32", "torch-float32"))
    found = [logits(e, e.read([passage(e, "we took the bus")])[0]) for e in (ours, torchs)]
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_two_products_fit_in_16_bits_as_they_must_without_vnni(tiny, cache):
    engine_of(tiny(), "onnx-int8")
    graphs = [onnx.load(path).graph for path in cache.glob("*/*.onnx")]
    arrays = [onnx.numpy_helper.to_array(a) for graph in graphs for a in graph.initializer]
    largest = max(np.abs(array.astype(int)).max() for array in arrays if array.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_a_slot_is_read_alike_alone_and_with_others(tiny, ingested):
    chance = random.Random(2)
    words = [*tiny_models.WORDS, "zebras", "We", ","]
    text = "".join(
        " ".join(chance.choices(words, k=chance.randint(2, 70))) + "\n" for _ in range(20)
    )
    options = {"files": {"a.txt": text}, "lm": str(tiny()), "layout": "sentences"}
    together, apart = ingested(**options, lazy=False, workers=2), ingested(**options)
    for word in ("zebras", "we", "coach"):
        apart.query(f"VECTORIZE {word}")
        sql = "FROM substitutes WHERE target = ? ORDER BY ALL"
        rows = [db.query(sql, [word]) for db in (together, apart)]
        assert len(rows[0]) and rows[0].equals(rows[1])


def test_a_bare_list_of_pieces_is_tokeniser_enough(tiny):
    folder = tiny()
    expected = engine_of(folder).pieces.cut("We took Zebras [MASK]")
    (folder / "tokenizer.json").unlink()
    loading.started.cache_clear()
    assert engine_of(folder, "onnx-int8").pieces.cut("We took Zebras [MASK]") == expected


def test_the_cache_is_whole_or_absent(tiny, cache, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    folder = tiny()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion.Conversion, "_write_outputs", stop)
        engine_of(folder)
    assert [path.suffix for path in cache.iterdir()] in ([], [".lock"])
    engine_of(folder)
    (part,) = cache.glob("*/stage1.weights")
    content = part.read_bytes()
    loading.started.cache_clear()
    part.unlink()
    engine_of(folder)
    assert part.read_bytes() == content


def test_threads_that_start_at_once_share_an_engine(tiny):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(engine_of, [tiny()] * 4))) == 1


def test_the_engine_is_recorded_and_kept(tiny, ingested):
    folder = str(tiny())
    db = ingested(files={"a.txt": TEXT}, lm=folder, engine="onnx-float32", lazy=False)
    db.ingest([], lm=folder)
    assert read_manifest(db._folder).model.details["engine"] == "onnx-float32"
    with pytest.raises(ParvecError, match="contradicts"):
        db.ingest([], engine="onnx-int8")
    with pytest.raises(ParvecError, match='did you mean "onnx-int8"'):
        db.ingest([], engine="onnx-int", retrain=True)
    db.ingest([], engine="onnx-int8", retrain=True)
    assert read_manifest(db._folder).model.details["engine"] == "onnx-int8"


def test_words_share_the_sentences_of_their_samples(tiny, ingested):
    text = "".join(f"We took {n} home.\n" for n in range(100))
    db = ingested(files={"a.txt": text}, lm=str(tiny()), contexts=5, words=["took", "home"])
    sql = "SELECT count(*), count(DISTINCT sentence_id) FROM contexts WHERE has_vector"
    assert db.query(sql).row(0) == (10, 5)


@pytest.mark.parametrize("engine", ["onnx-int8", "torch-float32"])
def test_a_cluster_makes_the_same_rows(tiny, ingested, extra, engine):
    options = {"files": {"a.txt": TEXT}, "lm": str(tiny()), "engine": engine, "lazy": False}
    cluster = extra("distributed").LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, dashboard_address=None
    )
    with cluster:
        spread = ingested(**options, scheduler=cluster.scheduler_address)
    alone = ingested(**options, workers=1)
    sql = "FROM substitutes ORDER BY ALL"
    assert spread.query(sql).equals(alone.query(sql))


ALONE = """
import os, sys
sys.modules["torch"] = sys.modules["transformers"] = None

def watch(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert event not in ("socket.connect", "socket.getaddrinfo")

sys.addaudithook(watch)
import parvec
db = parvec.connect("store", create=True)
db.ingest("a.txt", lm=sys.argv[1])
print(len(db.paraphrase("coach", "We took a coach home.", top=3)))
"""


def test_a_question_needs_no_torch_and_leaves_no_telemetry(tiny, tmp_path):
    """The environment is bare, since ONNX Runtime keeps quiet where it sees signs of CI."""
    Path("a.txt").write_text(TEXT)
    (home := tmp_path / "home").mkdir()
    kept = {"PATH", "PYTHONPATH", "PARVEC_CACHE", "SYSTEMROOT"} & os.environ.keys()
    bare = {name: os.environ[name] for name in kept} | {"HOME": str(home)}
    assert subprocess.check_output([sys.executable, "-c", ALONE, tiny()], env=bare) == b"3\n"
    assert list(home.rglob("*")) == []


def test_a_typed_sentence_is_placed_as_its_stored_twin(tiny, ingested):
    places = ["home", "to London", "at noon", "and the bus", "away", "to the team"]
    text = "".join(f"We took the coach {place}.\n" for place in places)
    db = ingested(files={"a.txt": text}, lm=str(tiny()))
    line = db.query("CONTEXTS coach TOP 1 SHOW sense, typicality WITH k = 2").row(0, named=True)
    stored = db.query(f"SENSES coach IN #{line['context_id']} WITH k = 2")
    typed = db.query('SENSES coach IN "We took the coach home." WITH k = 2')
    assert typed["sense"][0] == stored["sense"][0] == line["sense"]
    assert typed["share"].to_list() == pytest.approx(stored["share"].to_list(), abs=0.01)
