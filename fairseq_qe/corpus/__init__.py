"""Cleaning parallel text, and preparing it for fairseq."""
