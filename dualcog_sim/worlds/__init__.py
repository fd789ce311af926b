"""Seeded procedural worlds."""
