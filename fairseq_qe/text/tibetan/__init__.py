"""Tibetan syllables and words."""
