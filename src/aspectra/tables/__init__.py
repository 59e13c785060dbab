"""A user's file in, a table of records out."""
