"""The tasks and built-in models for Inspect AI."""
