"""The QE architectures."""
