# Every directive and kind of expression. llvm-mc must make the same object of this.
	.file	"directives.c"
	.text
	.globl	f, g
	.type	f, @function
	.protected g
	.weak	maybe
f:	.cfi_startproc
	.cfi_personality 0x9b, routine
	.cfi_lsda 0x1b, .Ltable
	push	%rbp; .cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	.cfi_remember_state
1:	dec	%edi /* a comment; in the middle */ ; jnz 1b
	jmp	1f
	.skip	126, 0x90
1:	jmp	2f
	.skip	128, 0xcc
2:	.cfi_restore_state
	.cfi_register %rbx, %r12
	.cfi_offset 3, 16
	.cfi_escape 0x2e, 0x10
	.cfi_undefined rip
	.p2align 5,,10
	.balign	16
	call	g
	call	local
	jmp	g
	jmp	maybe@PLT
	jrcxz	2b + 8
	.fill	300, 1, 0x90
	.cfi_restore %rbp
local:	ret
	.cfi_endproc
	.size	f, . - f
g:	.cfi_startproc simple
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 8
	.nops	7
	.cfi_endproc
	.set	alias, f
	.set	inner, local + 1

/* a comment
   over two lines */
	.data
.Ltable:
	.byte	1, -1, 'a', '\n', 0b101, 017, 0x1F, (1 + 2) * 3, 1 + 2 * 3, 1 | 2 + 1, 7 / -2, -7 % 3, ~0, !5, !0
	.byte	1 < 2, 2 <= 1, 1 == 1, 1 <> 1, 1 && 2, 0 || 0, 1 << 3 >> 1, 6 ^ 3, 6 & 3
	.short	.Lend - .Ltable, (.Lend - .Ltable) / 2, later
	.long	f - ., outside - .Ltable, .Lend, alias + 4, .data
	.quad	-1, 0xffffffffffffffff, outside + 8, local
	.octa	0x0102030405060708090a0b0c0d0e0f10
	.float	1.5, -0.0, 1e-3
	.double	3.25e+10, 0x1.8p1
	.ascii	"a;b#c", "\t\\\"\101\x42"
	.asciz	"héllo"
	.uleb128 300, local - f
	.sleb128 -300, f - local
	.p2align 3, 0xab
	.fill	3, 2, 0x1234
	.zero	later
	.org	.Ltable + 256, 7
.Lend:
	later = 5
	count = 0
	.rept	3
	count = count + 1
	.byte	count
	.endr
	.irp	value, 1, 2 + 3, 4
	.byte	\value
	.endr
	.irpc	digit, 789
	.byte	\digit
	.endr

	.macro	countdown from:req, step=1, rest:vararg
	.if	\from <= 0
	.ifnb	\rest
	.byte	\rest
	.endif
	.exitm
	.elseif	\from == 2
label\@\()x:
	.else
	.byte	0xee
	.endif
	.byte	\from
	countdown (\from-\step), \step, \rest
	.endm
	countdown 3
	countdown step=2, from=4
	countdown 1 1 8, 9
	.purgem	countdown
	.ifdef	f
	.ifndef	nothing
	.ifc	a, a
	.byte	0x77
	.endif
	.endif
	.else
	this is never read
	.endif

	.section .rodata.str1.1,"aMS",@progbits,1
.Lfirst: .string "one"
.Lsecond: .string "two"
	.pushsection .text.shared-1,"axG",@progbits,shared,comdat
	.weak	shared
shared:	lea	.Lsecond(%rip), %rax
	mov	$.Lsecond, %eax
	.popsection
	.string	"three"
	.section .tbss,"awT",@nobits
counter: .zero	8
	.previous
	.byte	0
	.section .init_array.101,"aw",@init_array
	.quad	f
	.bss
"a name": .zero	100000
	.comm	common, 24, 8
	.lcomm	own, 16
	.ident	"a compiler"
.section .text.parts,"ax",@progbits
whole: jmp 1f
.subsection 2
1: jmp 2f
.subsection 1
.p2align 3
.cfi_startproc
2: pushq %rbx
.cfi_def_cfa_offset 16
jmp whole
.cfi_endproc
.previous
.pushsection .text.parts, 1
hlt
.popsection
.subsection 0
.globl newer
newer: call older
.symver newer, newer@@V2
.symver older, older@V1
.reloc ., R_X86_64_NONE, kept
.reloc whole + 1, R_X86_64_32, kept + 4
.macro each_of statements
\statements
.endm
each_of "nop; ret"
.dc.a 1; .dc.l 2
.comm shared_twice, 8, 8
.comm shared_twice, 8, 8
