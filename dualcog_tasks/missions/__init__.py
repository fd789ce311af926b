"""Closed-loop missions: a model flies a drone step by step, and the flight is scored against the world's geometry."""
