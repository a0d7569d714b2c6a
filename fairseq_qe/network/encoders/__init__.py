"""Pretrained encoders, and the extractors that are made of them."""
