"""Tabletop Studio: teach a tabletop robot arm by showing it."""
