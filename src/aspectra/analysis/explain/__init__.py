"""The words and entities that an opinion rests on."""
