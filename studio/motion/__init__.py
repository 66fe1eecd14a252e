"""Kinematics, collision checking, path planning and timing."""
