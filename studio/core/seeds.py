"""The fixed seeds of the random choices behind a motion. Every run's record names them."""

SEEDS = {"search": 0, "planner": 1}
