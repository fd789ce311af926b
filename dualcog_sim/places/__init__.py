"""Scenes made from users' own files."""
