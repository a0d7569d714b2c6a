"""The five QE architectures."""
