"""The session, which ties the parts together."""
