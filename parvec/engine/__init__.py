"""Answers questions: finds the word and its slot, computes missing vectors, caches, runs."""
