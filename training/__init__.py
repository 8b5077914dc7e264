"""Trains the encoder's adapters on SemCor and WordNet. It needs torch, and is not in the wheel."""
