"""The PyBullet arm and cameras, and the objects on the simulated table."""
