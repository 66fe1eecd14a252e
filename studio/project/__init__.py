"""The project folder on disk, and the files that users bring."""
