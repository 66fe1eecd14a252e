from contextlib import closing

from Xlib import X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input
from Xlib.XK import string_to_keysym

from studio.app.control_link import ProcessControl
from studio.app.job import Job
from studio.app.messages import STOP_PRESSED
from tests.helpers import real_time


@real_time
def test_the_control_process_hears_esc_in_our_window_and_no_other_key_or_window(cell):
    with closing(Display()) as display, closing(ProcessControl(cell, cell, 5, True)) as control:
        root = display.screen().root
        ours, other = (root.create_window(0, 0, 9, 9, 0, X.CopyFromParent) for _ in range(2))

        def press(window, name):
            window.map()
            window.set_input_focus(X.RevertToParent, X.CurrentTime)
            for kind in (X.KeyPress, X.KeyRelease):
                fake_input(display, kind, display.keysym_to_keycode(string_to_keysym(name)))
            display.sync()

        def after_a_while():
            end = control.wait(Job(), lambda _: True).status.time + 0.3
            return control.wait(Job(), lambda report: report.status.time > end).status

        display.sync()
        control.hear_escape(ours.id)
        control.wait(Job(), lambda _: ours.get_attributes().all_event_masks)
        press(other, "Escape")
        press(ours, "w")
        assert not after_a_while().stopped
        press(ours, "Escape")
        assert control.wait(Job(), lambda r: r.status.stopped).status.stopped == STOP_PRESSED
        assert control.stops == 1
