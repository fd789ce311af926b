"""The diagnostic reading: what the model meant, with every repair named. It never sees the ground truth.

`reading.read_diagnostic` runs three stages, and every rule belongs to one of them:

1. `cleanup` removes what is not the answer: thinking, tokens and the `asides`, such as tool calls.
2. `candidates` collects each piece of JSON or prose that could be the answer, with the `units` that the reply states.
   The task's own reader parses a piece: `image`, `behavior` or `visibility`.
3. `choosing` takes the candidate that the reply settles on, or abstains.

What a reply states beats what we guess, and doubt means no reading. `notes` lists the repairs and the reasons to
abstain. The other modules parse one kind of value each, such as options, boxes or times.
"""
