"""The estimators, which turn an extractor's features into outputs."""
