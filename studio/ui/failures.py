"""An unexpected exception holds the arm, is logged, and is shown with a way to copy its details."""

import logging
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from PySide6.QtWidgets import QApplication

from studio.core.paths import USER
from studio.ui.desk import Desk
from studio.ui.notices import Notice


def keep_log() -> None:
    """In the user's log folder, as well as on standard error."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    with suppress(OSError):
        USER.user_log_path.mkdir(parents=True, exist_ok=True)
        handlers.append(
            RotatingFileHandler(USER.user_log_path / "window.log", "a", 10**6, 1, delay=True)
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)


def report_unexpected(desk: Desk, error: BaseException) -> None:
    desk.stop()
    details = "".join(traceback.format_exception(error))
    logging.getLogger(__name__).error("Unexpected failure\n%s", details)
    text = f"Unexpected failure, so the arm was stopped: {error!r}"
    dismiss = (("Dismiss", lambda: desk.notices.set("failure", None)),)
    copy = Notice(
        text[:300],
        "bad",
        "Copy details",
        lambda: QApplication.clipboard().setText(details),
        dismiss,
    )
    desk.notices.set("failure", copy)
