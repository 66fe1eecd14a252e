"""Knolling: where each object goes, and the moves that take it there."""
