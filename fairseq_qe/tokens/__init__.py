"""Words to the token ids that a model reads, and long lines to windows."""
