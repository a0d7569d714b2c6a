"""The parts of a QE network that need torch but not fairseq."""
