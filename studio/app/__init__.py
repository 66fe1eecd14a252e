"""The use cases and their workers, free of Qt."""
