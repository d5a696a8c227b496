"""Build `.eh_frame` from `.cfi_` directives.

Each function gets a frame description entry (FDE): a little program, which says for every instruction
where the caller's stack and saved registers are. What functions share, such as a personality routine,
goes in a common information entry (CIE). See DWARF 5, section 6.4, and the Linux Standard Base's
"Exception Frames". Directives are encoded as they arrive; only the distances wait for layout.
"""

from __future__ import annotations

from jitney.mc.expressions import leb128
from jitney.mc.operands import Expression, Label, Register
from jitney.mc.target import EncodingError
from jitney.object.model import ALLOC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.object_streamer import ObjectStreamer

_ADVANCE, _OFFSET, _RESTORE = 0x40, 0x80, 0xC0  # each holds a small operand in its low six bits
_OFFSET_EXTENDED, _RESTORE_EXTENDED, _OFFSET_SIGNED, _VALUE_SIGNED = 0x05, 0x06, 0x11, 0x15
_DEF_CFA, _DEF_CFA_OFFSET = 0x0C, 0x0E
_ADVANCES = ((1, 0x02), (2, 0x03), (4, 0x04))  # the size of the distance, and the opcode
# Directives that are an opcode followed by their arguments as they stand.
_PLAIN = {
    "undefined": 0x07, "same_value": 0x08, "register": 0x09, "remember_state": 0x0A, "restore_state": 0x0B,
    "def_cfa": _DEF_CFA, "def_cfa_register": 0x0D, "def_cfa_offset": _DEF_CFA_OFFSET,
    "negate_ra_state": 0x2D, "window_save": 0x2D, "gnu_args_size": 0x2E,
}  # fmt: skip
_OMITTED, _PC_RELATIVE, _SIGNED_4 = 0xFF, 0x10, 0x0B
_POINTER_SIZES = {2: 2, 3: 4, 4: 8, 10: 2, 11: 4, 12: 8}


class _Frame:
    def __init__(self, start: Label, return_address: int, cfa_offset: int, is_simple: bool) -> None:
        self.start = self.end = start
        self.steps: list[tuple[int, int, bytes]] = []  # bytes and gaps since `start`, and a rule's encoding
        self.pointers: dict[str, tuple[int, Label]] = {}  # "personality" and "lsda", with their encodings
        self.return_address = return_address
        self.is_simple = is_simple
        self.is_signal = False
        self.cfa_offset = cfa_offset
        self.remembered: list[int] = []

    def shared_part(self) -> tuple[str, int, int, bool, bool, int]:
        encoding, routine = self.pointers.get("personality", (0, None))
        lsda_encoding = self.pointers.get("lsda", (-1, None))[0]
        name = routine.name if routine else ""
        return name, encoding, lsda_encoding, self.is_signal, self.is_simple, self.return_address


class FrameTable:
    def __init__(self, streamer: ObjectStreamer) -> None:
        self.streamer = streamer
        self.model = streamer.isa.frame
        self.frames: list[_Frame] = []
        self.open: _Frame | None = None

    def add(self, directive: str, arguments: tuple[int | Register | Label, ...]) -> None:
        frame, buffer = self.open, self.streamer.buffer
        if directive == "startproc":  # with an argument it is "simple": there are no initial rules
            if frame:
                raise EncodingError("the last .cfi_startproc has no .cfi_endproc")
            pushed = 0 if arguments else self.model.pushed
            self.open = _Frame(self._mark(), self.model.return_address, pushed, bool(arguments))
            return
        if frame is None or frame.start.buffer is not buffer:
            raise EncodingError(f".cfi_{directive} must follow a .cfi_startproc in the same section")
        numbers = [a.dwarf if isinstance(a, Register) else a for a in arguments if not isinstance(a, Label)]
        if directive == "endproc":
            frame.end = self._mark()
            self.frames.append(frame)
            self.open = None
        elif directive in ("personality", "lsda"):
            if isinstance(arguments[-1], Label) and numbers[0] != _OMITTED:
                self._pointer_size(numbers[0])
                frame.pointers[directive] = numbers[0], arguments[-1]
        elif directive == "signal_frame":
            frame.is_signal = True
        elif directive == "return_column":
            frame.return_address = numbers[0]
        else:
            position, gaps = len(buffer.data) - frame.start.position, len(buffer.gaps) - frame.start.gaps
            frame.steps.append((position, gaps, self._rule(frame, directive, numbers)))

    def _mark(self) -> Label:
        label = Label(".Lcfi", private=True)
        self.streamer.bind(label)
        return label

    def _rule(self, frame: _Frame, directive: str, numbers: list[int]) -> bytes:
        if directive == "offset":
            return self._saved_at(*numbers)
        if directive == "rel_offset":
            return self._saved_at(numbers[0], numbers[1] - frame.cfa_offset)
        if directive == "val_offset":
            return _encode(_VALUE_SIGNED, numbers[0]) + leb128(self._in_steps(numbers[1]), is_signed=True)
        if directive == "escape":
            return bytes(number & 0xFF for number in numbers)
        if directive == "restore":
            (register,) = numbers
            return bytes((_RESTORE | register,)) if register < 64 else _encode(_RESTORE_EXTENDED, register)
        if directive == "adjust_cfa_offset":
            directive, numbers = "def_cfa_offset", [frame.cfa_offset + numbers[0]]
        if directive in ("def_cfa", "def_cfa_offset"):
            frame.cfa_offset = numbers[-1]
        elif directive == "remember_state":
            frame.remembered.append(frame.cfa_offset)
        elif directive == "restore_state" and frame.remembered:
            frame.cfa_offset = frame.remembered.pop()
        return _encode(_PLAIN[directive], *numbers)

    def _in_steps(self, offset: int) -> int:
        steps, rest = divmod(offset, self.model.data_factor)
        if rest:
            raise EncodingError(f"the offset must be a multiple of {abs(self.model.data_factor)}")
        return steps

    def _saved_at(self, register: int, offset: int) -> bytes:
        steps = self._in_steps(offset)
        if steps < 0:
            return _encode(_OFFSET_SIGNED, register) + leb128(steps, is_signed=True)
        if register < 64:
            return _encode(_OFFSET | register, steps)
        return _encode(_OFFSET_EXTENDED, register, steps)

    def write(self) -> None:
        """Append the entries to `.eh_frame`. The code must have been laid out."""
        if self.open:
            raise EncodingError("the last .cfi_startproc has no .cfi_endproc")
        if not self.frames:
            return
        out = self.streamer
        section = out.section(".eh_frame", self.model.section_kind, ALLOC)
        section.alignment = out.isa.pointer_size
        self.frames.sort(key=_Frame.shared_part)
        shared, common_start = None, 0
        for frame in self.frames:
            if frame.shared_part() != shared:
                shared, common_start = frame.shared_part(), len(out.buffer.data)
                self._write_common(frame)
            self._write_frame(frame, common_start, section.alignment if frame is self.frames[-1] else 4)

    def _write_common(self, frame: _Frame) -> None:
        out, model = self.streamer, self.model
        start = len(out.buffer.data)
        personality, lsda = frame.pointers.get("personality"), frame.pointers.get("lsda")
        letters = b"z" + b"P" * bool(personality) + b"L" * bool(lsda) + b"R" + b"S" * frame.is_signal
        out.emit_bytes(bytes(8) + b"\1" + letters + b"\0")  # length, identifier, version, augmentation
        out.emit_bytes(b"\1" + leb128(model.data_factor, is_signed=True) + leb128(frame.return_address))
        out.emit_leb128(1 + bool(lsda) + (1 + self._pointer_size(personality[0]) if personality else 0))
        if personality:
            out.emit_value(personality[0], 1)
            self._write_pointer(*personality)
        if lsda:
            out.emit_value(lsda[0], 1)
        out.emit_value(_PC_RELATIVE | _SIGNED_4, 1)
        if not frame.is_simple:
            out.emit_bytes(_encode(_DEF_CFA, model.stack_pointer, model.pushed))
            if model.pushed:
                out.emit_bytes(self._saved_at(model.return_address, -model.pushed))
        self._end_entry(start, 4)

    def _write_frame(self, frame: _Frame, common_start: int, alignment: int) -> None:
        out, data = self.streamer, self.streamer.buffer.data
        start, reached = len(data), frame.start.offset
        data += bytes(4)
        out.emit_value(start + 4 - common_start, 4)
        self._write_pointer(_PC_RELATIVE | _SIGNED_4, frame.start)
        out.emit_value(frame.end.offset - reached, 4)
        lsda = frame.pointers.get("lsda")
        data.append(self._pointer_size(lsda[0]) if lsda else 0)
        if lsda:
            self._write_pointer(*lsda)
        assert frame.start.buffer
        shifts = frame.start.buffer.shifts
        for position, gaps, rule in frame.steps:
            distance = frame.start.position + position + shifts[frame.start.gaps + gaps] - reached
            reached += distance
            if distance >= 64:
                size, opcode = next(pair for pair in _ADVANCES if distance < 1 << 8 * pair[0])
                data.append(opcode)
                out.emit_value(distance, size)
            elif distance:
                data.append(_ADVANCE | distance)
            data += rule
        self._end_entry(start, alignment)

    def _end_entry(self, start: int, alignment: int) -> None:
        data = self.streamer.buffer.data
        data += bytes(-len(data) % alignment)
        data[start : start + 4] = (len(data) - start - 4).to_bytes(4, self.streamer.isa.byte_order)

    def _pointer_size(self, encoding: int) -> int:
        if encoding & ~0x9F or encoding & 0xF not in (0, *_POINTER_SIZES):
            raise EncodingError(f"{encoding:#x} is not a supported pointer encoding")
        return _POINTER_SIZES.get(encoding & 0xF, self.streamer.isa.pointer_size)

    def _write_pointer(self, encoding: int, label: Label) -> None:
        out = self.streamer
        minus = self._mark() if encoding & _PC_RELATIVE else None
        out.emit_value(Expression(label, minus=minus), self._pointer_size(encoding))


def _encode(opcode: int, *numbers: int) -> bytes:
    return bytes((opcode,)) + b"".join(map(leb128, numbers))
