"""The command line: one file for each subcommand, and the few parts that they share."""
