"""One 3D pane: the stage from one viewpoint, with the mouse for looking and pointing."""

from typing import Any, Protocol

import numpy as np
import pyvista
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkActor, vtkLight, vtkPolyDataMapper, vtkRenderer

from studio.core.arrays import Array
from studio.core.frame import Calibration, Frame
from studio.ui.native import Native
from studio.ui.stage import Prop, Stage
from studio.ui.theme import Theme
from studio.ui.viewpoint import Viewpoint
from studio.ui.widgets import column, label

CLICK_PIXELS = 4
NEW_ACTORS = 8  # in one frame: each costs 2 ms at its first drawing
NARROW = 1.2  # width over height
_BACKDROP_DEPTH = 2.5
_ZOOM_KEYS = {ord("+"): 120, ord("="): 120, ord("-"): -120}
_TAB_KEYS = Qt.Key.Key_Tab, Qt.Key.Key_Backtab
_Type = QEvent.Type


class Tool(Protocol):
    """Something that can take a left-button drag away from the view."""

    def press(self, pane: "Pane", pixel: Array) -> bool: ...
    def hover(self, pane: "Pane", pixel: Array) -> None: ...
    def drag(self, pane: "Pane", pixel: Array) -> None: ...
    def release(self) -> None: ...


class Pane(QWidget):
    """Renders only when `draw` is called; `stale` says that it should be."""

    clicked = Signal(object, object)  # this pane, and the pixel
    invalidated = Signal()

    def __init__(self, name: str, stage: Stage, theme: Theme, smooth: bool) -> None:
        super().__init__()
        self.name, self._stage, self._theme = name, stage, theme
        self.view, self._widened = Viewpoint.preset(name), 1.0
        self.tool: Tool | None = None
        self.stale, self.frames = True, 0
        self.title = label(name.capitalize(), "pane")
        self.plotter = QtInteractor(self, multi_samples=4 if smooth else 0, lighting="none")
        Native(self.plotter)
        self.plotter.setAcceptDrops(False)
        self.plotter.setMinimumSize(120, 90)
        layout = column(self.title, spacing=0)
        layout.addWidget(self.plotter, 1)
        self.setLayout(layout)
        self._scene, self._front = self.plotter.renderer, vtkRenderer()
        self._front.SetLayer(1)
        self._front.SetActiveCamera(self._scene.GetActiveCamera())
        self.plotter.render_window.SetNumberOfLayers(2)
        self.plotter.render_window.AddRenderer(self._front)
        self._scene.SetUseOIT(False)  # Plain blending is several times as fast in software.
        for renderer in (self._scene, self._front):
            light = vtkLight()
            light.SetLightTypeToCameraLight()
            light.SetPosition(-0.35, 0.8, 1)  # over the viewer's left shoulder
            renderer.AddLight(light)
        self._actors: dict[str, tuple[vtkActor, int]] = {}
        self._backdrop: Any = None
        self._camera: Calibration | None = None
        self._pressed: Array | None = None
        self._last: Array = np.zeros(2)
        self._dragging_tool = False
        self.plotter.installEventFilter(self)
        stage.changed.connect(self._on_stage)
        theme.changed.connect(self._restyle)

    @property
    def pixels(self) -> Array:
        return np.array([self.plotter.width(), self.plotter.height()], float)

    def project(self, points: Array) -> Array:
        return self.view.project(points, self.pixels)

    def look(self, view: Viewpoint) -> None:
        """From a viewpoint that was chosen for a wide pane."""
        self.view, self._widened = view, 1.0
        self._fit()

    def _fit(self) -> None:
        """A narrow pane steps back, so that it loses less at its sides."""
        width, height = self.pixels
        was, self._widened = self._widened, max(1.0, min(NARROW * height / width, 2.0))
        self.view.height *= 1 if self.view.fixed else self._widened / was
        self.invalidate()

    def invalidate(self) -> None:
        self.stale = True
        self.invalidated.emit()

    def show_frame(self, frame: Frame) -> None:
        """Look through a camera, with its image behind the marks."""
        camera = frame.calibration
        corners = np.array([[0, 1], [1, 1], [1, 0], [0, 0]]) * (camera.width, camera.height) - 0.5
        quad = pyvista.PolyData(
            camera.unproject(corners, np.full(4, _BACKDROP_DEPTH)), [4, 0, 1, 2, 3]
        )
        quad.active_texture_coordinates = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
        if self._backdrop is None:
            self._backdrop = self._new_actor(self._scene)
            self._backdrop.GetProperty().LightingOff()
        self._backdrop.GetMapper().SetInputData(quad)
        texture = pyvista.Texture(frame.colour)
        texture.interpolate = True
        self._backdrop.SetTexture(texture)
        self._camera = camera
        self.title.setText(f"Camera · {camera.name}")
        self.invalidate()

    def draw(self) -> None:
        if self._camera:
            self.view = Viewpoint.of_camera(self._camera, self.pixels)
        for name in self._actors.keys() - self._stage.props.keys():
            self._actors[name][0].SetVisibility(False)
        props = {name: p for name, p in self._stage.props.items() if self._shows(p.layer)}
        new = [name for name in props if name not in self._actors and self._stage.shows(name)]
        for name, prop in props.items():
            if name in self._actors or name in new[:NEW_ACTORS]:
                self._sync(name, prop)
        view, camera, pose = self.view, self._scene.GetActiveCamera(), self.view.pose
        camera.SetPosition(*pose.position)
        camera.SetFocalPoint(*pose.apply((0, 0, view.distance)))
        camera.SetViewUp(*-pose.rotation[:, 1])
        camera.SetParallelProjection(view.angle is None)
        camera.SetParallelScale(view.height / 2)
        camera.SetViewAngle(np.degrees(view.angle or 0.5))
        camera.SetClippingRange(0.04 * view.distance, view.distance + 3)
        self._scene.SetBackground(*self._rgb("space"))
        self.stale, self.frames = len(new) > NEW_ACTORS, self.frames + 1
        self.plotter.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """VTK's own bindings never see input: its keys would clash with teleop."""
        if isinstance(event, QMouseEvent):
            self._on_mouse(event, np.array([event.position().x(), event.position().y()]))
            return True
        if isinstance(event, QWheelEvent):
            self._zoom(event.angleDelta().y(), np.array(event.position().toTuple()))
            return True
        if event.type() == _Type.Resize:
            self._fit()
        if isinstance(event, QKeyEvent) and event.type() != _Type.ShortcutOverride:
            if event.type() == _Type.KeyPress and event.key() in _ZOOM_KEYS:
                self._zoom(_ZOOM_KEYS[event.key()], self.pixels / 2)
            return event.type() == _Type.KeyRelease or event.key() not in _TAB_KEYS
        return False

    def _zoom(self, eighths: int, pixel: Array) -> None:
        """By as many eighths of a degree of the wheel."""
        if not self.view.fixed:
            self.view.zoom(0.999**eighths, pixel, self.pixels)
            self.invalidate()

    def _on_mouse(self, event: QMouseEvent, pixel: Array) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if event.type() in (_Type.MouseButtonPress, _Type.MouseButtonDblClick):
            self.plotter.setFocus()
            self._pressed = pixel
            self._dragging_tool = left and self.tool is not None and self.tool.press(self, pixel)
        elif event.type() == _Type.MouseButtonRelease:
            if self._dragging_tool and self.tool:
                self.tool.release()
            elif (
                left
                and not event.modifiers()
                and self._pressed is not None
                and np.abs(pixel - self._pressed).max() < CLICK_PIXELS
            ):
                self.clicked.emit(self, pixel)
            self._pressed, self._dragging_tool = None, False
        elif self._pressed is None:
            if self.tool:
                self.tool.hover(self, pixel)
        elif self._dragging_tool and self.tool:
            self.tool.drag(self, pixel)
        elif not self.view.fixed:
            plain = event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers()
            if plain and self.name != "top":  # The side view turns, but stays level.
                self.view.orbit((pixel - self._last) * (1, self.name != "side"))
            else:
                self.view.pan(pixel - self._last, self.pixels)
            self.invalidate()
        self._last = pixel

    def _shows(self, layer: str) -> bool:
        return layer != "world" or self.name != "camera"

    def _on_stage(self, layer: str) -> None:
        if self._shows(layer) and not self.stale:
            self.invalidate()

    def _restyle(self) -> None:
        self._actors = {name: (actor, -1) for name, (actor, _) in self._actors.items()}
        self.invalidate()

    def _rgb(self, colour: str) -> tuple[float, float, float]:
        value = QColor(self._theme[colour])
        return value.redF(), value.greenF(), value.blueF()

    def _new_actor(self, renderer: vtkRenderer) -> vtkActor:
        actor, mapper = vtkActor(), vtkPolyDataMapper()
        mapper.SetColorModeToDirectScalars()
        mapper.SetScalarModeToUsePointFieldData()
        mapper.SelectColorArray("colours")
        actor.SetMapper(mapper)
        actor.SetUserMatrix(vtkMatrix4x4())
        renderer.AddActor(actor)
        return actor

    def _sync(self, name: str, prop: Prop) -> None:
        if name not in self._actors:
            self._actors[name] = (
                self._new_actor(self._front if prop.layer == "handles" else self._scene),
                -1,
            )
        actor, version = self._actors[name]
        if version == prop.version:
            return
        self._actors[name] = actor, prop.version
        actor.SetVisibility(self._stage.shows(name))
        actor.GetUserMatrix().DeepCopy(prop.matrix.ravel().tolist())
        mapper, style = actor.GetMapper(), actor.GetProperty()
        if mapper.GetInput() is not prop.data:
            mapper.SetInputDataObject(prop.data)
            mapper.SetScalarVisibility("colours" in prop.data.point_data)
            solid = prop.data.GetNumberOfPolys() > 0
            style.SetAmbient(0.36 if solid else 1)
            style.SetDiffuse(0.66 if solid else 0)
        style.SetColor(*self._rgb(prop.colour))
        opacity = min(prop.opacity, 0.25) if prop.overhead and self.name == "top" else prop.opacity
        style.SetOpacity(opacity)
        style.SetBackfaceCulling(opacity < 1)
        style.SetPointSize(prop.size * self.devicePixelRatioF())
        style.SetLineWidth(prop.size * self.devicePixelRatioF())
