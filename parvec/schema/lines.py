"""The columns of a line of a concordance."""

# In a statement, each hides a metadata field of its name, which `document.NAME` still reaches.
LINE_COLUMNS = ("context_id", "score", "before", "target", "after", "lemma", "pos", "sentence_id")
FEW_CONTEXTS = 20  # an answer that rests on fewer is marked as thin
