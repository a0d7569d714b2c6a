"""Translation models: the attentional GRU, DLCL, and the Transformer that starts from ALBERT."""
