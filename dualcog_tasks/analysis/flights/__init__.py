"""Logs of missions: their scores, their tables and their replay."""
