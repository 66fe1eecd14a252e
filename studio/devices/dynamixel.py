"""A bus of Dynamixel X-series servos, through the vendor's SDK, with its traps covered."""

import termios
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from studio.core.errors import DeviceError, LinkError

TRIES = 5  # of 35 ms each
ALERT = 0x80  # in a reply's error byte: there is a hardware error to be read


class Register(NamedTuple):
    address: int
    size: int

    def of(self, block: bytes, start: "Register") -> int:
        """Its signed value, in a block that was read from `start`."""
        at = self.address - start.address
        return int.from_bytes(block[at : at + self.size], "little", signed=True)


MODEL, DRIVE_MODE, OPERATING_MODE = Register(0, 2), Register(10, 1), Register(11, 1)
SECONDARY_ID, HOMING_OFFSET = Register(12, 1), Register(20, 4)
TORQUE, HARDWARE_ERROR, WATCHDOG = Register(64, 1), Register(70, 1), Register(98, 1)
GOAL_PWM, GOAL_POSITION = Register(100, 2), Register(116, 4)
PROFILE_ACCELERATION, PROFILE_VELOCITY = Register(108, 4), Register(112, 4)
CURRENT, POSITION = Register(126, 2), Register(132, 4)


class Bus:
    """Protocol 2.0 at 1 Mbaud."""

    def __init__(self, path: str) -> None:
        import dynamixel_sdk

        self._sdk, self._path = dynamixel_sdk, path
        self._port, self._packets = (
            dynamixel_sdk.PortHandler(path),
            dynamixel_sdk.PacketHandler(2.0),
        )
        with self._explained():
            self._port.openPort()
            self._port.ser.exclusive = True
            self._port.ser.timeout = 0.002  # The SDK would spin, and starve the control loop.
        with suppress(ValueError):  # A USB adapter would hold each reply for 16 ms.
            self._port.ser.set_low_latency_mode(True)

    def read(self, ids: Sequence[int], *registers: Register) -> list[tuple[int, ...]]:
        """For each servo, the values of the registers, which are given in address order."""
        first, last = registers[0], registers[-1]
        length = last.address + last.size - first.address
        group = self._sdk.GroupSyncRead(self._port, self._packets, first.address, length)
        for servo in ids:
            group.addParam(servo)
        with self._explained():
            for _ in range(TRIES):
                if len(blocks := self._replies(group, ids, length)) == len(ids):
                    return [tuple(r.of(blocks[servo], first) for r in registers) for servo in ids]
        silent = next(servo for servo in ids if servo not in blocks)
        raise LinkError(f"Servo {silent} on {self._path} does not answer. Check power and cables.")

    def send(self, register: Register, values: Mapping[int, int]) -> None:
        """To several servos at once. None of them replies."""
        group = self._sdk.GroupSyncWrite(self._port, self._packets, *register)
        for servo, value in values.items():
            group.addParam(servo, list(value.to_bytes(register.size, "little", signed=True)))
        with self._explained():
            if group.txPacket() != self._sdk.COMM_SUCCESS:
                raise OSError("the packet was not sent")

    def write(self, servo: int, register: Register, value: int) -> None:
        data = list(value.to_bytes(register.size, "little", signed=True))
        with self._explained():
            result, error = self._packets.writeTxRx(self._port, servo, *register, data)
        if result != self._sdk.COMM_SUCCESS:
            raise LinkError(f"Servo {servo} on {self._path} does not answer.")
        if error & ~ALERT:
            cause = self._packets.getRxPacketError(error & ~ALERT).removeprefix("[RxPacketError] ")
            raise DeviceError(f"Servo {servo} refused register {register.address}: {cause}")

    def reboot(self, servo: int) -> None:
        with self._explained():
            self._packets.reboot(self._port, servo)

    def close(self) -> None:
        self._port.closePort()

    def _replies(self, group: Any, ids: Sequence[int], length: int) -> dict[int, bytes]:
        """The SDK would take a late reply to an earlier request for this one's, so that a current
        could pass for a position. Replies of another length are therefore passed over."""
        blocks, result = dict[int, bytes](), group.txPacket()
        while result == self._sdk.COMM_SUCCESS and len(blocks) < len(ids):
            packet, result = self._packets.rxPacket(self._port, False)
            if result == self._sdk.COMM_SUCCESS and packet[4] in ids and packet[5] == length + 4:
                blocks[packet[4]] = bytes(packet[9 : 9 + length])
        return blocks

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:
            self._port.is_using = False
            raise LinkError(
                f"The port {self._path} cannot be used. Check the USB cable, that no other program "
                "has it open, and that you are in the dialout group."
            ) from error
