"""The tasks and built-in models for Inspect AI.

Inspect loads `registry`, and `task` builds each task. In a sample, `setup` writes the messages, `calling` adds the mode
and the pictures to each model call, `transport` hands them to the provider, and `scores` scores the reply.
"""
