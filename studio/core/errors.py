"""Errors that the operator can act on. Each message names the cause and the remedy."""


class StudioError(Exception):
    """The base of every expected failure."""


class InputError(StudioError):
    """A file or value from the user cannot be used."""


class ModelError(StudioError):
    """The trained model is missing or damaged."""


class ProjectError(StudioError):
    """The project folder cannot be read or written."""


class PlanError(StudioError):
    """No safe motion reaches the goal. The arm has not moved."""

    def __init__(self, message: str, reason: str = "") -> None:
        """`reason` is the cause alone, as a clause."""
        super().__init__(message)
        self.reason = reason or message


class MotionError(StudioError):
    """A motion was refused or ended early. The arm is holding."""


class StoppedError(MotionError):
    """It was ended from outside: by Stop, by a silent client, or by the cameras' watch."""


class DeviceError(StudioError):
    """An arm, camera or input device cannot be used."""


class LinkError(DeviceError):
    """The connection to a device is lost, or cannot be made."""


class LanguageError(StudioError):
    """A language model gave no usable answer."""


class WorkerError(StudioError):
    """A child process died or failed unexpectedly."""


class CancelledError(StudioError):
    """The job was cancelled, or replaced by a newer one."""
