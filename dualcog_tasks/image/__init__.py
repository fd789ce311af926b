"""The image tasks, one to a module. `base.py` has what they share."""
