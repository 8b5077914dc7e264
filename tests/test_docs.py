"""The docs' examples run, and the docs name all that a user can type."""

import re
import shlex
import shutil
from pathlib import Path

import duckdb
import pytest

import parvec
from parvec.baselines.rankers.comparisons import BASELINES
from parvec.cli.main import parvec as commands
from parvec.engine.methods import METHODS
from parvec.query.settings import SETTINGS
from parvec.query.statements import STATEMENTS
from parvec.repl.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {
    p.name: p.read_text(encoding="utf-8") for p in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(language):
    """Each page's name, with the text of all its blocks of one language."""
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = {name: "".join(pattern.findall(text)) for name, text in sorted(PAGES.items())}
    return [pytest.param(text, id=name) for name, text in found.items() if text]


@pytest.fixture(scope="module")
def demo_store(extra, tmp_path_factory):
    """The demo's fields, with the start of every third address and those on naval power, to be quick."""
    every = extra("sotu").load(full=True).reset_index()
    is_naval = every.text.str[:20_000].str.contains("naval power")
    addresses = every[(every.index % 3 == 0) | is_naval]
    addresses = addresses.assign(
        president=addresses.president_full, text=addresses.text.str[:20_000]
    )
    folder = tmp_path_factory.mktemp("demo") / "store"
    corpus = folder.with_name("sotu.jsonl")
    addresses[["president", "year", "party", "text"]].to_json(corpus, orient="records", lines=True)
    with parvec.connect(folder, create=True) as db:
        db.ingest(corpus, order=3, contexts=60, words=["power"])
        db.train("nmf", k=20, iterations=10, vocabulary=2_000, context_words=500)
    return folder


@pytest.fixture
def demo(demo_store):
    shutil.copytree(demo_store, "parvec-store")


STATEMENTS_OF = {block.id: block for block in blocks("parvec")}
(ENTRY_TUTORIAL,) = STATEMENTS_OF.pop("entry.md").values


@pytest.mark.parametrize("script", STATEMENTS_OF.values())
def test_statements(demo, cli, script):
    result = cli("query", script)
    assert result.status == 0, result.err


def test_the_demo_shows_the_readmes_result(cli, extra):
    extra("sotu")
    result = cli("demo")
    assert result.status == 0, result.err
    assert max(map(len, result.out.splitlines())) <= 100
    answers = dict(part.split("\n", 1) for part in result.out.split("parvec> ")[1:])
    shown = re.findall(r"(?m)^parvec> (.*)\n.*\n.*\n(\w+)", PAGES["README.md"])
    assert len(shown) == 2
    for statement, best in shown:
        assert answers[statement].splitlines()[2].startswith(best)


def test_the_tutorial_that_writes_an_entry_from_the_demo(cli, extra):
    extra("sotu")
    assert cli("demo", "--lm", "ngram").status == 0
    assert "Lincoln" in cli("query", "SELECT president FROM documents WHERE year = 1863").out

    # The demo's n-gram model finds a second sense only when it is told to.
    result = cli("query", re.sub(r"(?m)^.* SENSE 2 .*", r"\g<0> WITH k = 2", ENTRY_TUTORIAL))
    assert result.status == 0, result.err
    entry = Path("interest.html").read_text(encoding="utf-8")
    assert all(gloss in entry for gloss in re.findall(r'GLOSS "(.*?)"', ENTRY_TUTORIAL))
    export, back = re.findall(r"(?m)^parvec (.*xlsx)", PAGES["entry.md"])
    assert cli(*export.split()).status == 0
    assert "no label that the store lacks" in cli(*back.split()).err


@pytest.mark.parametrize("code", blocks("python"))
def test_python(demo, code, capsys):
    exec(code, {})
    assert 'did you mean "power"?' in capsys.readouterr().out


@pytest.mark.parametrize("script", blocks("sql"))
def test_plain_duckdb(demo, script):
    script = re.sub(r"(?m)^\.read (.*)", lambda m: Path(m[1]).read_text(encoding="utf-8"), script)
    assert len(duckdb.connect().execute(script).fetchall()) == 5


def test_the_tutorial_in_german(cli, extra):
    extra("de_core_news_sm")
    page = PAGES["tutorial.md"]
    name, text = re.search(r"(?s)as `(\S+)`\.\n\n```text\n(.*?)```", page).groups()
    Path(name).write_text(text, encoding="utf-8")
    steps = re.findall(r"(?m)^\$ parvec (.*)\n((?:[^$`].*\n)*)", page)
    assert len(steps) == 5
    for line, shown in steps:
        result = cli(*shlex.split(line))
        assert result.status == 0, result.err
        assert re.fullmatch(re.escape(shown).replace("…", ".*"), result.out.replace("\r", ""))


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands_are_well_formed(script):
    for line in re.findall(r"(?m)(?:^|&& )parvec ([^&#\n]*)", script):
        name, *arguments = shlex.split(line)
        commands.commands[name].make_context(name, arguments)


def test_everything_is_named(shared_db):
    macros = shared_db.query(
        "SELECT function_name, comment FROM duckdb_functions() "
        "WHERE NOT internal AND function_type LIKE '%macro' AND function_name[1] <> '_'"
    )
    assert macros["comment"].null_count() == 0
    options = {o for c in commands.commands.values() for p in c.params for o in p.opts if "--" in o}
    wanted = {
        "language.md": [*STATEMENTS, *SETTINGS, *METHODS, *COMMANDS],
        "sql.md": macros["function_name"],
        "python.md": [
            name
            for kind in (parvec.Session, parvec.Result)
            for name in dir(kind)
            if name[0] != "_" and name != "of"
        ],
        "commands.md": [f"parvec {name}" for name in commands.commands],
    }
    wanted["commands.md"] += [name for name in BASELINES if not re.match("add|mult", name)]
    for page, names in wanted.items():
        assert [name for name in names if f"`{name}" not in PAGES[page]] == []
    assert [o for o in options if o not in "".join(PAGES.values())] == []


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (ROOT if name == "README.md" else ROOT / "docs") / (path or name)
            assert target.exists(), (name, path)
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(target.name, ""))
            assert anchor in ["", *map(anchor_of, headings)], (name, anchor)
