"""Languages, scripts, normalisation and word segmenters."""
