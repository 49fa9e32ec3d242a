"""The ways a tool can end badly, each with its exit status. Only entry.run prints them."""

from __future__ import annotations

import shutil


class ToolError(Exception):
    """The work was tried and failed."""

    status = 1


class UsageError(ToolError):
    """The request makes no sense."""

    status = 2


class UnavailableError(ToolError):
    """This machine cannot do the work. The message gives the cause and what mends it."""

    status = 3


class NoPermissionError(UnavailableError):
    """The kernel would refuse the capture."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"no permission: {detail}")


def require_program(name: str, package: str) -> str:
    """Returns the program's path, or says which Debian package has it."""
    path = shutil.which(name)
    if path is None:
        raise UnavailableError(f"{name} is not installed; run: sudo apt-get install {package}")
    return path
