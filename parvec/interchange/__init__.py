"""Vectors and models, in and out."""
