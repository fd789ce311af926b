"""The directions that options name."""

DIRECTIONS = ("Front", "Front-Right", "Right", "Back-Right", "Back", "Back-Left", "Left", "Front-Left")
"""Clockwise, seen from above."""
IN_VIEW = {"4way": ("Left", "Front", "Right"), "8way": ("Front-Left", "Front", "Front-Right")}
"""The directions that a forward camera can show, from left to right, at each difficulty."""
