"""The ranking methods of USING, a class each."""
