"""Write results, and read them back."""
