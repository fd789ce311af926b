"""Items as training data."""
