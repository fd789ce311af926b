"""The work that runs in parallel: jobs, the workers that run them, and the cache of their results."""
