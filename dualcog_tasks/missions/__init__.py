"""Closed-loop missions: a model flies step by step, and geometry judges it."""
