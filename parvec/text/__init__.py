"""Files to documents, sentences and tokens."""
