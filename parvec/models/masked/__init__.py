"""Pretrained masked language models."""
