"""The open take's one timeline: a track to scrub and trim, the plots, and the cameras."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from studio.app.ticks import Tick
from studio.core.arrays import Array, Image
from studio.ui.actions import Actions
from studio.ui.plots import JOINT_COLOURS, Plot
from studio.ui.reviewing import Reviewing
from studio.ui.theme import Theme
from studio.ui.widgets import column, combo, label, row

GRAB_PIXELS = 5
_NOTHING = "Select a demo or a run to play it here."
_PLOTS: dict[str, Callable[[Tick], Array]] = {
    "Joints, °": lambda tick: np.degrees(tick.joints),
    "Commanded, °": lambda tick: np.degrees(tick.commanded),
    "Difference, °": lambda tick: np.degrees(tick.commanded - tick.joints),
    "Hand, mm": lambda tick: 1000 * np.append(tick.hand.position, tick.width),
}


class Track(QWidget):
    """Lies under the plot, on its time axis. Drag to scrub; drag a lower corner to trim."""

    def __init__(self, reviewing: Reviewing, plot: Plot, theme: Theme) -> None:
        super().__init__()
        self._reviewing, self._plot, self._theme = reviewing, plot, theme
        self._trimming: int | None = None  # which end is being dragged
        self.setFixedHeight(24)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Time in the take")
        self.setToolTip("Drag, or press ← and →. Drag a handle below the track to trim.")
        for signal in (reviewing.changed, reviewing.sought, plot.resized):
            signal.connect(self.update)

    def x_of(self, time: float) -> float:
        return float(np.interp(time, (0, self._seconds), self._plot.extent))

    @property
    def _seconds(self) -> float:
        return self._reviewing.playback.seconds if self._reviewing.playback else 0.0

    def paintEvent(self, event: QPaintEvent) -> None:
        reviewing, x_of = self._reviewing, self.x_of
        if not reviewing.playback or not self._seconds:
            return
        span = list(reviewing.span)
        if self._trimming is not None:
            span[self._trimming] = reviewing.time
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)

            def bar(left: float, right: float, top: float, bottom: float, colour: str) -> None:
                painter.setBrush(QColor(self._theme[colour]))
                painter.drawRoundedRect(QRectF(QPointF(left, top), QPointF(right, bottom)), 1, 1)

            bar(x_of(0), x_of(self._seconds), 9, 13, "line")
            bar(x_of(span[0]), x_of(span[1]), 9, 13, "accent")
            for pixel in {round(x_of(time)) for time, _ in reviewing.playback.events}:
                bar(pixel - 0.5, pixel + 0.5, 2, 7, "muted")
            for mark in reviewing.review.marks:
                bar(x_of(mark.time_s) - 2, x_of(mark.time_s) + 2, 0, 7, "warn")
            for x in map(x_of, span):
                bar(x - 3, x + 3, 13, 23, "accent")
            painter.setBrush(QColor(self._theme["text"]))
            painter.drawEllipse(QPointF(x_of(reviewing.time), 11), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        gaps = [abs(self.x_of(end) - event.position().x()) for end in self._reviewing.span]
        on_handle = event.position().y() > 16 and min(gaps) <= GRAB_PIXELS
        entry = self._reviewing.entry
        self._trimming = int(np.argmin(gaps)) if on_handle and entry and not entry.deleted else None
        if self._reviewing.playing:
            self._reviewing.play()
        if self._trimming is None:
            self.mouseMoveEvent(event)
        else:
            self._reviewing.seek(self._reviewing.span[self._trimming])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        self._reviewing.seek(float(np.interp(x, self._plot.extent, (0, self._seconds))))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        end, self._trimming = self._trimming, None
        if end is not None:
            self._reviewing.trim(**{("start", "end")[end]: self._reviewing.time})
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = 1.0 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 0.05
        keys = Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End
        shifts: dict[int, float] = dict(zip(keys, (-step, step, -np.inf, np.inf), strict=True))
        if event.key() in shifts:
            self._reviewing.seek(self._reviewing.time + shifts[event.key()])
        else:
            super().keyPressEvent(event)


class CameraPicture(QWidget):
    """As wide as its picture needs at the dock's height."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self._name = QImage(), ""
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(min(4 * self.height() // 3, self.window().width() // 7), 60)

    def resizeEvent(self, event: object) -> None:
        self.updateGeometry()

    def use(self, name: str, picture: Image) -> None:
        height, width, _ = picture.shape
        image = QImage(picture.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
        self.image, self._name = image.copy(), name
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRectF(0, (self.height() - size.height()) / 2, size.width(), size.height())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.image)
            place.setHeight(18)
            painter.fillRect(place, QColor(0, 0, 0, 130))
            painter.setPen(QColor("white"))
            painter.drawText(place.adjusted(5, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self._name)


class TakeTimeline(QWidget):
    def __init__(self, reviewing: Reviewing, actions: Actions, theme: Theme) -> None:
        super().__init__()
        self._reviewing, self._theme = reviewing, theme
        self.plot = Plot(theme, "", _NOTHING)
        self.track, self.clock = Track(reviewing, self.plot, theme), label(role="muted")
        self.cameras = [CameraPicture(), CameraPicture()]
        self.curves = combo("What is plotted", _PLOTS, 11)
        self._play = QToolButton()
        self._play.setDefaultAction(actions["Play or pause"])
        self.clock.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading = row(self._play, self.clock, self.curves)
        heading.setStretch(1, 1)
        left = column(heading, self.plot, self.track, spacing=0)
        left.setStretch(1, 1)
        layout = row(left, *self.cameras, spacing=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.curves.activated.connect(self._draw)
        reviewing.opened.connect(self._draw)
        reviewing.sought.connect(self._follow)
        reviewing.changed.connect(self._show_state)

    def _draw(self) -> None:
        playback = self._reviewing.playback
        if playback and playback.seconds:
            ticks = playback.samples.values()
            values = np.array(list(map(_PLOTS[self.curves.currentText()], ticks)))
            low, high = float(values.min()), float(values.max())
            self.plot.set_range((0, playback.seconds), (low, max(high, low + 0.01)), padding=0)
            times = np.array([tick.time for tick in ticks])
            self.plot.plot(times, values, JOINT_COLOURS[: values.shape[1]])
        else:
            self.plot.clear()
        if playback or not self._reviewing.entry:  # Between two takes, the layout stays still.
            for view in self.cameras[len(playback.cameras) if playback else 0 :]:
                view.hide()
        self.clock.clear()

    def _follow(self) -> None:
        now, playback = self._reviewing.instant, self._reviewing.playback
        if now and playback:
            self.plot.set_cursor(now.time)
            doing = [now.tick.step, now.tick.grip.value] if now.tick else []
            parts = [f"{now.time:.2f} / {playback.seconds:.1f} s", *doing]
            self.clock.setText(" · ".join(filter(None, parts)))
            for view, (name, picture) in zip(self.cameras, now.pictures.items(), strict=False):
                view.use(name, picture)

    def _show_state(self) -> None:
        reviewing = self._reviewing
        icon = self._theme.icon("pause" if reviewing.playing else "play")
        self._play.defaultAction().setIcon(icon)
        for part in (self._play, self.curves):
            part.setVisible(reviewing.entry is not None)
        still = "This take holds no motion of the arm." if reviewing.playback else "Opening…"
        self.plot.say((reviewing.problem or still) if reviewing.entry else _NOTHING)
        for view in self.cameras if reviewing.problem else ():
            view.hide()
