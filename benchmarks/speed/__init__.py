"""The time and memory of every feature, beside COMET and stock fairseq. See docs/speed.md."""
