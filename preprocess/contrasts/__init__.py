"""Making wrong translations that differ from a right one in one thing. See examples/judge/README.md."""
