"""Build a dataset from 3D scenes: find landmarks, plan views and flights, render them, and write the items."""
