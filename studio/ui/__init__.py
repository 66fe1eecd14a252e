"""The window: a thin Qt front end over `studio.app`."""
