"""The quality_estimation task, with its data, loss and validation."""
