"""Adapting a model to a user's post-edits: its lessons, and whether it learnt from them."""
