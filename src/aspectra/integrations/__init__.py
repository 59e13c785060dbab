"""Aspectra inside other systems."""
