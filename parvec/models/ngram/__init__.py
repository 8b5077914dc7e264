"""N-gram models: estimated from the corpus, or read from ARPA or KenLM files."""
