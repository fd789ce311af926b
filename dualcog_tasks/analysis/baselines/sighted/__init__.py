"""Answering from cheap cues in the pictures, with no understanding of space.

`pixels` rates each pixel, `stills` and `clips` boil an item's pictures down to a few numbers, and `choosing`,
`watching` and `manoeuvres` learn answers from those. `answers` is the way in.
"""
