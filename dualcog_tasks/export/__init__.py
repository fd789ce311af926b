"""Export items as training data."""
