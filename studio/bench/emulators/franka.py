"""franky-sim, an FR3 in MuJoCo behind libfranka's protocol, with the faults that it lacks."""

import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import franky_sim
import numpy as np
from franky_sim import franka_robot_protocol as protocol
from franky_sim.mujoco_simulator import MujocoSimulator

from studio.motion.robot import load_robot
from studio.sim.shape import Snapshot


class _Loopback(socket.socket):
    """franky-sim would open its UDP ports to every network."""

    def bind(self, address: Any) -> None:
        super().bind(("127.0.0.1", address[1]) if address[0] == "0.0.0.0" else address)


class EmulatedFranka:
    """It has a process to itself, whose sockets and franky-sim classes it patches."""

    def __init__(self, _: Path) -> None:
        socket.socket = _Loopback  # type: ignore[misc]
        self.address = f"127.77.{os.getpid() // 250 % 250}.{os.getpid() % 250 + 1}"
        simulator = MujocoSimulator(enable_visualization=False)
        simulator.init()
        self._robot = simulator.add_robot(load_robot("panda").home.tolist(), 0.08)
        self._server = franky_sim.SimulationServer(simulator, [self.address])
        self._server.init()
        (self._link,) = self._server.robot_servers
        self._mode: Any = None
        self._cut = False
        self._guided: Sequence[float] | None = None
        state = franky_sim.FrankaRobotServer.robot_state.fget
        recover = protocol.AutomaticErrorRecoveryCommand.handle

        def recovered(command: Any, server: Any) -> None:
            self._mode = None
            recover(command, server)

        protocol.AutomaticErrorRecoveryCommand.handle = recovered
        franky_sim.FrankaRobotServer.robot_state = property(
            lambda link: state(link).replace(robot_mode=self._mode) if self._mode else state(link)
        )

    def step(self) -> None:
        self._link.process_commands()
        if self._cut:
            self.cut()
        if self._guided is not None:
            here = np.array(self._robot.inner_state.q)
            self._robot.joint_position_control(here + np.clip(self._guided - here, -0.05, 0.05))
        began = time.monotonic()
        self._server.sim.step()
        self._link.send_state()
        time.sleep(max(0.0007 - (time.monotonic() - began), 0))

    def snapshot(self) -> Snapshot:
        joints = np.array(self._robot.inner_state.q)
        return Snapshot(time.monotonic(), joints, self._robot.hand_width, ())

    def cut(self) -> None:
        """As franky-sim does when its client goes: it ends the motion, and holds."""
        self._cut = True
        self._link.reset_state()
        self._link.gripper_server.reset_state()

    def mend(self) -> None:
        self._cut = False

    def overload(self) -> None:
        """A reflex."""
        self._mode, motion = protocol.RobotMode.kReflex, self._link.current_motion_id
        self._link.stop_motion(send_preemption_signal=False)
        if motion:
            aborted = protocol.RobotCommand.kMove, motion, protocol.MoveStatus.kReflexAborted
            protocol.BaseCommand.send_response(self._link._tcp_socket, *aborted)
            self._link.reset_current_motion_id()

    def guide(self, joints: Sequence[float] | None) -> None:
        """A person holds the guiding buttons and takes it there, or with None, lets go."""
        self._guided, self._mode = joints, None if joints is None else protocol.RobotMode.kGuiding
        self._link.stop_motion(send_preemption_signal=False)
