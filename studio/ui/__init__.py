"""The window: a thin Qt front end over `studio.app`."""

import os

from studio.core.paths import USER

os.environ["QT_API"] = "pyside6"  # for the libraries that choose a binding as they are imported
# PyVista imports Matplotlib, which would index every font on the machine at the first start.
os.environ.update(
    MPL_IGNORE_SYSTEM_FONTS="1", MPLCONFIGDIR=str(USER.user_cache_path / "matplotlib")
)
