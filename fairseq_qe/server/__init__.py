"""The HTTP server: it takes requests from many callers, and judges their lines in shared batches."""
