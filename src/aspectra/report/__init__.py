"""One self-contained HTML page from a job's results."""
