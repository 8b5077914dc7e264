"""The ranking methods that the papers compare theirs with."""
