"""HTER and OK/BAD tags, from post-edits or references."""
