"""The SQL that scores words for a headword, by each family of methods."""

import re
from dataclasses import dataclass
from typing import Any

from parvec.query.plan import Context, Headword
from parvec.query.settings import AVERAGING, BLENDING, WEIGHING, Method
from parvec.query.sql import Sql, call, fill, verbatim
from parvec.query.syntax import Typed

LATENT_WINDOW = 5
_USES_TEXT = re.compile(r"(?i)\b(before|after|target|columns)\b")


def lines(headword: Headword, *uses: Typed | None, where: Typed | None = None) -> Sql:
    """The headword's occurrences that pass WHERE, with their text if any of the SQL uses it."""
    text = any(part and _USES_TEXT.search(part.text) for part in (*uses, where))
    query = fill("SELECT * FROM :lines", lines=call("_lines", headword.argument, text))
    if headword.tagged_lemma:
        query = query.where(fill("lemma = :lemma", lemma=headword.tagged_lemma))
    return query.where(verbatim(where)) if where else query


def among(headword: Headword, where: Typed | None) -> Sql | None:
    if not (where or headword.tagged_lemma):
        return None
    matching = lines(headword, where=where)
    return fill("(SELECT coalesce(list(context_id), []) FROM :lines)", lines=matching)


def vector(context: Context) -> Sql:
    if context.id is not None:
        return call("subvec", context.id)
    return call("slot", context.sentence, context.word)


def near(method: Method, context: Context | None) -> Sql:
    """The words that put a latent model in context."""
    if context is None or (method.name in ("lsa", "cbow") and "combine" not in method.settings):
        return fill("[]")
    return call(
        "_window", context.before, context.after, method.settings.get("window", LATENT_WINDOW)
    )


def is_latent(method: Method, context: Context | None) -> bool:
    return method.family == "latent" or (method.name == "cbow" and context is None)


def weighing(method: Method) -> dict[str, Any]:
    """All four weighing settings, for private macros, which have no defaults."""
    defaults = {name: call("getvariable", f"_{name}") for name in WEIGHING}
    return defaults | {"keep_target": False} | method.only(*WEIGHING)


def averaging(method: Method) -> dict[str, Any]:
    defaults = {"nearest": 1, "sharpen": call("getvariable", "_sharpen"), "include_query": True}
    return defaults | method.only(*AVERAGING)


def hot_tables(headword: Headword, method: Method) -> dict[str, Sql]:
    weights, shift, reliable, keep_target = weighing(method).values()
    word = headword.argument
    return {
        "_hot_dropped": call("_dropped", word, keep_target),
        "_hot_weights": call(
            "_weights", word, "_hot_dropped", weights, shift, reliable, keep_target
        ),
        "_hot_norms": call("_norms", word, "_hot_weights", reliable),
    }


def steps(
    step: str, headword: Headword, queries: str, method: Method, contexts: Sql | None, hot: bool
) -> Sql:
    """One step of equation 4 for a table of queries."""
    settings = weighing(method) | averaging(method)
    order = ("weights", "shift", *AVERAGING, "reliable", "keep_target")
    return call(
        "_in_context",
        step,
        headword.argument,
        queries,
        *(settings[n] for n in order),
        contexts,
        hot,
    )


def by_window(method: Method) -> dict[str, Any]:
    return {"window_size": method.settings.get("window"), "terms": method.settings.get("terms")}


@dataclass
class Ranking:
    """A question about a headword. `vector` and `fit` are SQL, which a batch takes from a table."""

    headword: Headword
    method: Method
    context: Context | None = None
    vector: Sql | None = None
    fit: Sql | None = None
    among: Sql | None = None
    candidates: list[str] | None = None

    @property
    def reads_contexts(self) -> bool:
        latent = is_latent(self.method, self.context)
        return not latent and self.method.family != "clusters"

    @property
    def can_be_hot(self) -> bool:
        return self.context is not None and self.method.family in ("default", "substitutes")

    def scores(self, hot: bool = False) -> Sql:
        """A table of `word` and `score`."""
        word, method, context = self.headword.argument, self.method, self.context
        if is_latent(method, context):
            return call(
                "latent_paraphrase",
                word,
                near=near(method, context),
                model=method.trained,
                candidates=self.candidates,
                **method.only("combine", "similarity"),
            )
        if method.family == "clusters":
            evenly = {} if context else {"sharpen": 0, "nearest": 1, "include_query": False}
            return call("cluster_paraphrase", word, self.vector, **method.only(*AVERAGING) | evenly)
        if context is None:
            return call("word_vector", word, among=self.among, **method.only(*WEIGHING))
        settings = method.only(*WEIGHING, *AVERAGING) | {"among": self.among}
        if method.family == "window":
            sides = context.before, context.after
            settings |= by_window(method) | {"similarity": method.name}
            return call("window_paraphrase", word, self.vector, *sides, **settings)
        settings["_hot"] = hot or None
        if self.fit is not None:
            return call("blend", word, self.vector, self.fit, **settings, **method.only(*BLENDING))
        return call("paraphrase", word, self.vector, **settings)

    def parts(self) -> Sql:
        """A table of each `_context`'s `_part` in the score of each `_filler`."""
        method, context = self.method, self.context
        if context and method.family == "window":
            settings = method.only(*WEIGHING, *AVERAGING) | by_window(method)
            arguments = (
                self.headword.argument,
                self.vector,
                context.before,
                context.after,
                method.name,
            )
            source = call("_by_window", "_parts", *arguments, among=self.among, **settings)
            return fill("SELECT * FROM :source", source=source)
        if context is None:  # equation 3 is equation 4 with every context pulling alike
            evenly = {"sharpen": 0, "nearest": 1, "include_query": False}
            method = Method(method.name, method.family, settings={**method.settings, **evenly})
        return fill(
            "WITH _asked_once AS MATERIALIZED (SELECT 0 AS _query, :vector AS _vector) SELECT * FROM :source",
            vector=self.vector,
            source=steps("_parts", self.headword, "_asked_once", method, self.among, False),
        )


def basis(headword: Headword, method: Method, contexts: Sql | None) -> Sql:
    """How many contexts take part, how many have vectors, and how many occur."""
    if contexts is not None:
        occurring = fill("len(:contexts)", contexts=contexts)
    elif any(" " in target for target in headword.targets):
        occurring = fill("(SELECT count(*) FROM _occurrences(:targets))", targets=headword.targets)
    else:
        occurring = fill(
            "(SELECT sum(_count) FROM _words WHERE _word IN (SELECT unnest(:targets)))",
            targets=headword.targets,
        )
    return fill(
        """SELECT count(*) FILTER (_reliable OR NOT :reliable), count(*), :occurring
        FROM _stored(:targets) WHERE _is_among(_context, :contexts)""",
        reliable=weighing(method)["reliable"],
        occurring=occurring,
        targets=headword.targets,
        contexts=contexts,
    )
