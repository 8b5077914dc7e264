"""Reads the senses of a dictionary: a table, TEI Lex-0 or DMLex."""
