"""The audit of a dataset: `auditing` tries the baselines on it, and `patterns` and `repeats` study its items."""
