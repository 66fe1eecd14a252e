"""The project that ships with the studio, and a newcomer's own copy of it."""

import shutil
from pathlib import Path

from studio.core.errors import ProjectError
from studio.core.paths import RESOURCES, USER

STARTER = RESOURCES / "starter"


def own_starter_path() -> Path:
    return USER.user_data_path / "Starter project"


def own_starter() -> Path:
    """The user's copy of the starter project, made on first use."""
    root = own_starter_path()
    if not root.exists():
        beside = root.with_name(".starter.partial")
        try:
            shutil.copytree(STARTER, beside, dirs_exist_ok=True, copy_function=shutil.copyfile)
            beside.rename(root)
        except OSError as error:
            raise ProjectError(
                f"The starter project could not be made in {root}: {error}"
            ) from error
    return root
