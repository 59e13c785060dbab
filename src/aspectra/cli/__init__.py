"""The command line: thin, with one file for each command."""
