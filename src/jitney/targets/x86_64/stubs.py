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

# An entry calls this with the arguments of some function in place. It does what `lazy/resolver.py` spells
# out in C, and keeps registers and floating-point modes meanwhile. The table that it uses follows, at 3.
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
    ff15da000000      call qword ptr [rip + 3f]
    4889c3            mov rbx, rax
    448b23            mov r12d, [rbx]
    4881ecb0000000    sub rsp, 176
    488b4508          mov rax, [rbp + 8]
    4889442408        mov [rsp + 8], rax
    c744242c08000000  mov dword ptr [rsp + 44], 8
    31ff              xor edi, edi
    488b35eb000000    mov rsi, qword ptr [rip + 3f + 56]
    488d542430        lea rdx, [rsp + 48]
    ff15b0000000      call qword ptr [rip + 3f + 8]
    ff15b2000000      call qword ptr [rip + 3f + 16]
    89442428          mov [rsp + 40], eax
    488d7c2410        2: lea rdi, [rsp + 16]
    488d742418        lea rsi, [rsp + 24]
    488d542420        lea rdx, [rsp + 32]
    ff15a1000000      call qword ptr [rip + 3f + 24]
    488b3dc2000000    mov rdi, qword ptr [rip + 3f + 64]
    488b35c3000000    mov rsi, qword ptr [rip + 3f + 72]
    4889e2            mov rdx, rsp
    31c0              xor eax, eax
    ff1590000000      call qword ptr [rip + 3f + 32]
    4885c0            test rax, rax
    7513              jne 1f
    ff4c242c          dec dword ptr [rsp + 44]
    75c7              jne 2b
    488b3db6000000    mov rdi, qword ptr [rip + 3f + 88]
    ff15a8000000      call qword ptr [rip + 3f + 80]
    4889c7            1: mov rdi, rax
    ff1577000000      call qword ptr [rip + 3f + 40]
    8b7c2428          mov edi, [rsp + 40]
    ff1575000000      call qword ptr [rip + 3f + 48]
    bf02000000        mov edi, 2
    488d742430        lea rsi, [rsp + 48]
    31d2              xor edx, edx
    ff153b000000      call qword ptr [rip + 3f + 8]
    4c8b1c24          mov r11, [rsp]
    4881c4b0000000    add rsp, 176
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
    41ffe3            jmp r11; 3:
"""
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


def resolver(table: bytes, features: frozenset[str]) -> bytes:
    listing = _RESOLVER
    if "xsave" not in features:
        for modern, old in _WITHOUT_XSAVE.items():
            listing = listing.replace(modern, old)
    return listed_code(listing) + table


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
