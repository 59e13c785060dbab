"""Link a review's words to a graph's entities."""
