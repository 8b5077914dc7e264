"""Lists the public names. In `ordered` lists a new entry may only follow the old ones."""

import inspect
import shutil
from pathlib import Path

import click

import parvec
from parvec import frontend
from parvec.cli.main import parvec as commands
from parvec.engine.methods import ALL_METHODS, METHODS
from parvec.query.settings import SETTINGS
from parvec.query.statements import STATEMENTS
from parvec.repl.commands import COMMANDS

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEFT = "'The coach left.'"
VECTOR = f"'coach', slot({LEFT}, 'coach')"
ASKED = [
    "PARAPHRASE coach",
    f"PARAPHRASE coach IN {LEFT}",
    "RANK bus FOR coach",
    f"SUBSTITUTES FOR coach IN {LEFT}",
    "CONTEXTS coach",
    "SIMILARITY coach, bus",
    "SENSES coach",
    f"SENSES coach IN {LEFT}",
    "SENSES coach BY year",
    "SENSES coach USING nmf",
    "CHANGE coach BY year",
    "CHANGES BETWEEN (year < 1950) AND (year >= 1950)",
    "VECTORIZE coach",
    "CONTEXTS MATCHING '[] [word=\"left\"]'",
    "COLLOCATES coach",
    "KEYWORDS BETWEEN (year < 1950) AND (year >= 1950)",
    "REVIEW coach",
    "LABEL coach WHERE true AS 'vehicle'",
    "CONTEXTS coach SHOW sense, name, confidence",
    "ENTRY coach",
    "UNDO",
    "REDO",
    "EDIT coach SENSE 1 POSITION 1",
    f"SIMILARITY coach IN {LEFT} AND 'The coach came.'",
    "EXPLAIN PARAPHRASE coach",
    f"FROM similar_contexts({VECTOR})",
    "FROM word_vector('coach')",
    f"FROM paraphrase({VECTOR})",
    f"FROM blend({VECTOR}, [])",
    f"FROM window_paraphrase({VECTOR}, ['the'], ['left'])",
    f"FROM cluster_paraphrase({VECTOR})",
    "FROM latent_paraphrase('coach')",
    "FROM latent_senses('coach')",
    "FROM context_senses('coach')",
    "SELECT unnest(subvec(1), recursive := true)",
    f"SELECT unnest(slot({LEFT}, 'coach'), recursive := true)",
    "SELECT unnest(fit(NULL, 'coach', []), recursive := true)",
]


def surface(scratch):
    ordered, unordered = {}, {}
    with parvec.connect(shutil.copytree(FIXTURES / "format-1", scratch / "store")) as db:
        for some_ordered, some_unordered in (_commands(), _python(db), _language(), _sql(db)):
            ordered |= some_ordered
            unordered |= some_unordered
    return {"ordered": ordered, "unordered": {k: sorted(v) for k, v in unordered.items()}}


def _commands():
    arguments, options = {}, {"REPL commands": COMMANDS}
    for name, command in commands.commands.items():
        arguments[f"parvec {name}"] = [
            f"{'required' if p.required else 'optional'} x {p.nargs}"
            for p in command.params
            if isinstance(p, click.Argument)
        ]
        options[f"parvec {name}"] = [
            f"{spelling} {choice}".strip()
            for p in command.params
            for spelling in ((*p.opts, *p.secondary_opts) if isinstance(p, click.Option) else [""])
            for choice in getattr(p.type, "choices", [""])
            if spelling or choice
        ]
    return arguments, options


def _python(db):
    functions = {"connect": parvec.connect, "ParvecError": parvec.ParvecError.__init__}
    classes = [parvec.Session, parvec.Result, parvec.ModelKind, parvec.LanguageModel]
    functions |= {
        f"{owner.__name__}.{name}": method
        for owner in classes
        for name, method in inspect.getmembers(owner, callable)
        if not name.startswith("_") or name == "__enter__"
    }
    functions |= {
        f"frontend.{name}": function
        for name in frontend.__all__
        if inspect.isfunction(function := getattr(frontend, name))
    }
    positional = {}
    keywords = {
        "parvec": parvec.__all__,
        "parvec.frontend": frontend.__all__,
        "Result": [name for name in dir(db.execute("SELECT 1")) if not name.startswith("_")],
    }
    for name, function in functions.items():
        parameters = inspect.signature(function).parameters.values()
        spelt = {str(p.replace(annotation=p.empty)): p.kind for p in parameters}
        positional[name] = [p for p, k in spelt.items() if k < inspect.Parameter.KEYWORD_ONLY]
        keywords[name] = [p for p in spelt if p not in positional[name]]
    items = [{"word": "coach", "sentence": "The coach left."}]
    positional |= {
        "info() columns": db.info().columns,
        "check() columns": db.check().columns,
        "paraphrase_many() columns": db.paraphrase_many(items).columns,
    }
    return positional, keywords


def _language():
    clauses = {f"{verb} clauses": kind.keywords for verb, kind in STATEMENTS.items()}
    return {}, clauses | {"settings": SETTINGS, "methods": METHODS, "baselines": ALL_METHODS}


def _sql(db):
    views = db.query("SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1")
    asked = [*ASKED, *(f"FROM {view}" for view in views.to_series() if view[0] != "_")]
    found = {text: [f"{n} {kind}" for n, kind in db.query(text).schema.items()] for text in asked}
    macros = db.query(
        """SELECT function_name || '()', list_filter(parameters, lambda p: p[1] <> '_')
        FROM duckdb_functions()
        WHERE NOT internal AND function_type LIKE '%macro' AND function_name[1] <> '_' ORDER BY 1"""
    )
    return found | dict(macros.rows()), {}
