"""The columns of a line of a concordance."""

# In a statement, each hides a metadata field of its name, which `document.NAME` still reaches.
LINE_COLUMNS = ("context_id", "score", "before", "target", "after", "lemma", "pos", "sentence_id")
FEW_CONTEXTS = 20  # an answer that rests on fewer is marked as thin

# How a line came by the name of its sense: by itself, by a condition, or with a cluster.
BY_LINE, BY_RULE, BY_SENSE = "line", "rule", "sense"
