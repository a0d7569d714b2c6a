"""What ``fairseq-qe tune`` fits."""
