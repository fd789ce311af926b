"""Make a dataset from worlds: landmarks, then flights, then questions."""
