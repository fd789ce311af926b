"""The records that the rest of the package uses: items, answers, pictures and video frames."""
