"""One run of a task, in any host (Inspect or lmms-eval): its options, requests, scores and identity.

Start at `evaluation.Evaluation`, which loads the items and builds the request for each. `modes` decides how the model
is told to think or not, `scoring` scores one reply, and `summary` scores the whole task.
"""
