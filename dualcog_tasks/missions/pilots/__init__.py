"""Pilots that need no model."""
