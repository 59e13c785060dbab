"""Markup, sentences, tokens and windows. Everything here keeps offsets into the original."""
