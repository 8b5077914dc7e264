"""Corpus to store."""
