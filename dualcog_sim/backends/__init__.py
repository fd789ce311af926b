"""Simulators that draw in place of our renderer."""
