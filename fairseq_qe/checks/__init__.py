"""Rules, which judge one line without a model, and guards, which refuse a whole file."""
