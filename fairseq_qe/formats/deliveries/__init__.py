"""Translators' own files: reading their segments, and writing a copy that has the findings as notes."""
