"""Seeded missions."""
