"""The protocols that simulated and real devices share."""
