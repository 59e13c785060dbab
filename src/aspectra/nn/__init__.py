"""torch modules, one idea a file."""
