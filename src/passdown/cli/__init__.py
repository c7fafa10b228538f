"""The command line: one file per command group. It parses, calls and prints."""
