"""The window: a thin Qt front end over `studio.app`."""

import os

os.environ["QT_API"] = "pyside6"  # for the libraries that choose a binding as they are imported
