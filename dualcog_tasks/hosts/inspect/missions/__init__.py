"""The `mission` task."""
