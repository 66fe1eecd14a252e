"""The control loop and its safety governor."""
