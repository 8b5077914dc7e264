"""A statement in, SQL out."""
