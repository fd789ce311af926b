"""The quiz's web page, and the local server that it shares with the builder's review page."""
