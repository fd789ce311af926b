"""Readings of a reply and the scores made from them, as pure functions."""
