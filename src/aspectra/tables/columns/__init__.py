"""Which row is the header, and which columns hold the text, the date and the rating."""
