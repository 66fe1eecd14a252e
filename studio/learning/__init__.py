"""What the trained networks share."""
