"""Measures parvec beside its peers. docs/performance.md has the command and the figures."""
