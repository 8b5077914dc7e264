"""Rows to files and plots."""
