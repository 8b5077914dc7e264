"""Finds senses, assigns occurrences to them, and measures them. Arrays in, arrays out, and no I/O."""
