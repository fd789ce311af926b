"""Answering without looking: the built-in baselines, and the audit of a dataset."""
