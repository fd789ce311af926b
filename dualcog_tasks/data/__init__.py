"""The records that all else passes around: items, answers, pictures and frames."""
