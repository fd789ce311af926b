"""One run of a task, in any host: its options, requests, scores and identity."""
