"""Inspect AI and lmms-eval. They convert types and hold no prompt, parsing or arithmetic."""
