"""Pre-training ELECTRA and ALBERT on one language's text."""
