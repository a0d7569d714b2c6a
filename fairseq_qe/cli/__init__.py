"""The fairseq-qe command, and the options that its subcommands share."""
