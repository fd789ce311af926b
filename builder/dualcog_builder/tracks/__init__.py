"""Flight logs, each format read into one record of a track."""
