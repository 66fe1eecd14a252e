"""The OpenGL set-up that the 3D panes need. Run as a module, it names the renderer."""

import os
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat

_GL_RENDERER, _GL_VERSION = 0x1F01, 0x1F02


def prepare() -> None:
    """Call before the application exists."""
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb")
    QGuiApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    surface = QSurfaceFormat()
    surface.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface.setVersion(3, 2)
    surface.setSwapInterval(0)  # The panes pace themselves; a swap must never block the window.
    QSurfaceFormat.setDefaultFormat(surface)


def renderer() -> str | None:
    """The renderer's name and version, or None if it cannot do OpenGL 3.2."""
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not context.create() or not context.makeCurrent(surface):
        return None
    functions = context.functions()
    name = f"{functions.glGetString(_GL_RENDERER)}, {functions.glGetString(_GL_VERSION)}"
    context.doneCurrent()
    return name if context.format().version() >= (3, 2) else None


if __name__ == "__main__":
    prepare()
    application = QGuiApplication([])
    found = renderer()
    print(found or "OpenGL 3.2 is not available.")
    sys.exit(found is None)
