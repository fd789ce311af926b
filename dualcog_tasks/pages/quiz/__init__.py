"""A person answers a subset of the data, and the answers become a run."""
