"""The word predictor: its task, model and loss, and the features that it gives to QE."""
