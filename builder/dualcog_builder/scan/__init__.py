"""Scan a simulator's level to a labelled point cloud."""
