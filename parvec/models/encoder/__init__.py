"""The encoder, which gives an occurrence an embedding of its sense, and a part of speech."""
