"""Entries as the files that dictionaries are kept in."""
