"""The optimisers that fairseq registers."""
