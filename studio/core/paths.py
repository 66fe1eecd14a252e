"""Where the shipped files and the user's own folders are."""

from pathlib import Path

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
NDF_MODEL = _ROOT / "models" / "ndf.safetensors"
DETECTOR_MODEL = _ROOT / "models" / "detector.safetensors"
LAYOUT_MODEL = _ROOT / "models" / "layout.safetensors"
USER = PlatformDirs("tabletop-studio", appauthor=False)
