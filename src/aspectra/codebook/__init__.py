"""What an analyst has decided about their categories, and the rules that follow from it."""
