"""Vocabularies as they are published, read into concepts."""
