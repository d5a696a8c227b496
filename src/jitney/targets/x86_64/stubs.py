"""The few pieces of x86-64 code that the linker and the engine need.

They are written as bytes, because loading the assembler would cost more than the whole way to a cached
function. Each line has its assembly beside it, and a test checks that the two agree.
"""

from __future__ import annotations

from jitney.targets.linking import listed_code, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

RETURN = b"\xc3"
STAT_VERSION = 1  # of `struct stat`, as glibc before 2.33 wants to be told

_FAR_JUMP = """
    ff2502000000      jmp qword ptr [rip + 2]
    0f0b              ud2
"""

# A function's permanent address. Its cell is a fixed distance away and holds four words:
# where to jump, a countdown, the code that the countdown guards, and the resolver.
ENTRY_SIZE = 32
COUNTING_OFFSET, RESOLVING_OFFSET, REPORTED_OFFSET = 6, 22, 28
_ENTRY = """
    ff2500000000      jmp qword ptr [rip]
    48832d0000000001  sub qword ptr [rip], 1
    7e06              jle 1f
    ff2500000000      jmp qword ptr [rip]
    ff1500000000      1: call qword ptr [rip]
    0f0b              ud2
    0f0b              ud2
"""
_ENTRY_FIELDS = ((2, 6), (9, 14), (18, 22), (24, 28))  # for each word: its displacement, and the next rip

# An entry calls this with the arguments of some function in place. It asks a callback where that function
# is, and goes there as if nothing had happened: registers, floating-point modes and errno are all kept.
# A pending signal can stop the callback before its first line, so it gets a second try.
_RESOLVER = """
    55                push rbp
    4889e5            mov rbp, rsp
    50                push rax
    57                push rdi
    56                push rsi
    52                push rdx
    51                push rcx
    4150              push r8
    4151              push r9
    4152              push r10
    53                push rbx
    4154              push r12
    4881ec000b0000    sub rsp, 2816
    4883e4c0          and rsp, -64
    488dbc2400020000  lea rdi, [rsp + 512]
    b908000000        mov ecx, 8
    31c0              xor eax, eax
    f348ab            rep stosq
    31d2              xor edx, edx
    b0e7              mov al, 0xe7
    0fae2424          xsave [rsp]
    dbe3              fninit
    68801f0000        push 0x1f80
    0fae1424          ldmxcsr [rsp]
    58                pop rax
    ff1557000000      call qword ptr [rip + 87]
    4889c3            mov rbx, rax
    448b23            mov r12d, [rbx]
    6a02              push 2
    6a00              push 0
    488b7d08          2: mov rdi, [rbp + 8]
    4889e6            mov rsi, rsp
    ff1548000000      call qword ptr [rip + 72]
    48833c2400        cmp qword ptr [rsp], 0
    7506              jne 1f
    ff4c2408          dec dword ptr [rsp + 8]
    75e6              jne 2b
    415b              1: pop r11
    58                pop rax
    448923            mov [rbx], r12d
    31d2              xor edx, edx
    b8e7000000        mov eax, 0xe7
    0fae2c24          xrstor [rsp]
    488d65b0          lea rsp, [rbp - 80]
    415c              pop r12
    5b                pop rbx
    415a              pop r10
    4159              pop r9
    4158              pop r8
    59                pop rcx
    5a                pop rdx
    5e                pop rsi
    5f                pop rdi
    58                pop rax
    5d                pop rbp
    4883c408          add rsp, 8
    41ffe3            jmp r11
"""
_RESOLVER_SIZE = 160  # the addresses of `__errno_location` and of the callback follow
_WITHOUT_XSAVE = {"0fae2424": "0fae0424", "0fae2c24": "0fae0c24"}  # fxsave and fxrstor

_ARGUMENT_REGISTERS = (7, 6, 2, 1, 8, 9)  # rdi, rsi, rdx, rcx, r8, r9


def far_jump(target: int) -> bytes:
    """Code that jumps anywhere and changes no register."""
    return listed_code(_FAR_JUMP) + word(target)


def entries(address: int, cells: int, count: int) -> bytes:
    """Entries that follow one another from `address`, with cells as far apart as they are."""
    code = bytearray(listed_code(_ENTRY))
    for index, (field, rip) in enumerate(_ENTRY_FIELDS):
        code[field : field + 4] = (cells - address + 8 * index - rip).to_bytes(4, "little", signed=True)
    return bytes(code) * count


def resolver(callback: int, errno_location: int, features: frozenset[str]) -> bytes:
    """`callback` gets the entry's address plus REPORTED_OFFSET, and two words: where to go, and tries left."""
    listing = _RESOLVER
    if "xsave" not in features:
        for modern, old in _WITHOUT_XSAVE.items():
            listing = listing.replace(modern, old)
    return listed_code(listing).ljust(_RESOLVER_SIZE, b"\xcc") + word(errno_location) + word(callback)


def forwarder(target: int, count: int, before: Sequence[int] = (), after: Sequence[int] = ()) -> bytes:
    """A function of `count` integers that jumps to `target` with constants before and after them."""
    code = bytearray()
    for index in reversed(range(count if before else 0)):
        source, destination = _ARGUMENT_REGISTERS[index], _ARGUMENT_REGISTERS[index + len(before)]
        rex = 0x48 | source >> 3 << 2 | destination >> 3
        code += bytes([rex, 0x89, 0xC0 | (source & 7) << 3 | destination & 7])  # mov destination, source
    for index, value in [*enumerate(before), *enumerate(after, len(before) + count)]:
        register = _ARGUMENT_REGISTERS[index]
        code += bytes([0x48 | register >> 3, 0xB8 | register & 7]) + word(value)  # movabs register, value
    return bytes(code) + far_jump(target)


def foreign_helper(name: str, find: Callable[[str], int | None]) -> bytes | None:
    """The code of a routine that objects for other systems expect, if `name` is one."""
    from jitney.targets.x86_64.foreign import helper

    return helper(name, find)
