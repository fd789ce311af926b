"""The quiz: a person answers a subset of the data in a browser, and the answers are scored like a model's run."""
