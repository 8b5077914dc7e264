"""Each view turns a request into statements, and hands their rows to a template."""
