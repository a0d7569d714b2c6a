"""Checking deliveries: a verdict on each segment, a summary, and whether all of it may pass."""
