"""UAV-DualCog for Inspect AI and lmms-eval. docs/architecture.md lists the public names."""
