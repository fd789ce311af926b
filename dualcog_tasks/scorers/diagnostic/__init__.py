"""The diagnostic reading: what the model meant, with every repair named. It never sees the gold answer."""
