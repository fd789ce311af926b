"""Read a model's reply and score it, as pure functions.

Each reply is read twice. `official` parses it exactly as the benchmark's own code does, and `diagnostic` reads it
tolerantly, to show what bad formatting cost. `overlap`, `metrics` and `grounded` score one reading against the ground
truth (called "gold"), and `estimates` averages over items. `credit` and `schema` serve the training rewards.
"""
