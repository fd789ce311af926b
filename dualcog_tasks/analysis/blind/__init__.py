"""Old import paths of the baselines and the audit."""
