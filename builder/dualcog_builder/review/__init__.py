"""The web page of `dualcog review`. It writes a log of decisions, which the next build applies."""
