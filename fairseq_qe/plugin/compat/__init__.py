"""Every workaround for fairseq or torch, each with its reason."""
