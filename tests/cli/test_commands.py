import io
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import parvec
from parvec.cli.main import parvec as commands

PARVEC = [sys.executable, "-m", "parvec"]


def test_from_a_text_file_to_a_paraphrase(cli, corpus_file):
    ingest = cli("ingest", corpus_file, "--lm", "ngram", "--contexts", 30)
    assert (ingest.status, ingest.out) == (0, "")
    assert "contexts, in about" in ingest.err
    assert "--lm FacebookAI/roberta-base" in ingest.err
    suggested = ingest.err.splitlines()[-1].split('"')[1]
    assert len(cli("query", suggested).out.splitlines()) > 2
    cli("query", "PARAPHRASE power IN \"Congress has the power to tax\" INTO 'power.parquet'")
    assert set(pl.read_parquet("power.parquet")["word"][:3]) == {"right", "authority", "duty"}
    facts = dict(
        json.loads(line).values() for line in cli("info", "--format", "jsonl").out.splitlines()
    )
    assert facts["documents"] == "24"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["query", "PARAPHRASE coach"], 1, "there is no parvec store"),
        (["info"], 1, "there is no parvec store"),
        (["ingest", "absent.txt"], 1, "absent.txt: no such file"),
        (["ingest"], 2, "nothing to ingest"),
        (["ingest", "a.txt", "--memory", "lots"], 2, "not an amount of memory"),
        (["ingest", "a.txt", "--contexts", "0"], 2, "--contexts"),
        (["paraphrase", "a.csv", "--with", "shfit=1"], 2, 'did you mean "shift"'),
        (["query", "FROM words", "--output", "a.doc"], 2, "cannot tell the format"),
        (["qurey"], 2, "No such command"),
    ],
)
def test_a_mistake_gets_a_message_and_makes_no_store(cli, arguments, status, message):
    result = cli(*arguments)
    assert (result.status, result.out) == (status, "")
    assert message in result.err
    assert not Path("parvec-store").exists()


def test_a_script_prints_each_result_and_stops_at_its_first_error(store, cli):
    Path("a.sql").write_text(
        "SELECT 1 AS a;\n.mode csv\nSELECT 2 AS b;\nPARAPHRASE caoch;\nSELECT 3;"
    )
    result = cli("query", "-f", "a.sql")
    assert (result.status, result.out) == (1, "a\n-\n1\nb\n2\n")
    assert result.err == (
        'error: "caoch" does not occur in the corpus\n'
        "  a.sql, line 4:\n  PARAPHRASE caoch;\n             ^^^^^\n"
        'hint: did you mean "coach"?\n'
    )


def test_standard_input_and_the_stores_variable(cli, monkeypatch):
    monkeypatch.setenv("PARVEC_STORE", "elsewhere")
    for text, command in [
        (b"A coach left.", ["ingest", "-", "--lm", "ngram"]),
        (b"FROM sentences", ["repl"]),
    ]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        result = cli(*command)
    assert "A coach left." in result.out
    assert Path("elsewhere/manifest.json").exists()


def test_a_closed_pipe_ends_quietly(store):
    command = [*PARVEC, "query", "FROM range(1_000_000_000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"range"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"torch", "numba", "sklearn", "duckdb", "polars"}),
        (["query", 'PARAPHRASE coach IN "the coach left"'], {"torch", "numba", "sklearn", "scipy"}),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(store, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "parvec", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_each_command_is_a_method():
    renamed = {"import": "import_vectors", "paraphrase": "paraphrase_many"}
    methods = {renamed.get(name, name) for name in commands.commands} - {"repl", "demo", "serve"}
    public = {name for name in dir(parvec.Session) if not name.startswith("_")}
    assert methods <= public
