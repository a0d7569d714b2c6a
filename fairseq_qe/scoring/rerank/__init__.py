"""Choosing among several translations of one source."""
