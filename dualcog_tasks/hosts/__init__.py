"""Adapters for the hosts: the frameworks that run our tasks, Inspect AI and lmms-eval.

They convert types, and hold no prompt, parsing or arithmetic. The modules here are what both share.
"""
