"""One handler a statement. Each gives a `Plan`: SQL to run, or rows that it has worked out."""
