"""Worlds and their pictures. Lengths are metres, z is up, and bearings run counterclockwise from +x seen from above."""
