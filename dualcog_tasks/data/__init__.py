"""The item record, datasets and the official release."""
