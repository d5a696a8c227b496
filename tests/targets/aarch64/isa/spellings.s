// Aliases, other spellings and every kind of fixup. llvm-mc must make the same object of these.
	.arch	armv8-a+lse
f:	.cfi_startproc
	add x0, x1, 4096; add x0, x1, #-8; sub w0, wsp, -8192; cmp x0, #-1; cmn w0, #-4096; adds x0, sp, x1, lsl 2
	add sp, sp, x1; add x0, x1, w2, sxtw; add x0, x1, w2, uxtb #3; add x0, x1, x2, lsl #0; add x0, x1, #1, lsl #0
	mov x0, sp; mov w0, #0xffff0000; mov w0, #-2; mov x0, #0x5555555555555555; mov x0, 0xffffffffffff0000; MOV FP, LR
	movz x0, #0, lsl #16; movz w0, #1; movn x0, #1; movk x0, 0x1234, lsl 48; mov w0, 0x80000001; mov w1, wzr
	and w0, w1, #-16; bic x0, x1, #0xff; orn w0, w1, #1; tst w0, 0xaaaaaaaa; orr x0, xzr, x1; and sp, x0, #-32
	lsl w0, w1, #0; lsl x0, x1, #63; lsr w0, w1, #0; lslv x0, x1, x2; ubfm x0, x1, #3, #7; bfi w0, w1, #0, #4
	uxtw x0, w1; uxtb w0, w1; uxth x0, w1; sxtw x0, w1; ubfiz x0, x1, #0, #8; bfc x0, #4, #4; ror w0, w1, #3
	csel x0, x1, x2, cs; cset w0, cc; cinc x0, x1, EQ; ccmp x0, 31, 15, ne; madd x0, x1, x2, xzr; ret x30; ret
	ldr x0, [x1, #-8]; ldr x0, [x1, 3]; ldrb w0, [x1, 4095]; ldr q0, [sp, #65520]; str h0, [x1, #0]; ldrsw x0, [x1], -4
	ldr x0, [x1, x2, lsl #0]; ldrb w0, [x1, x2, lsl #0]; ldr w0, [x1, w2, sxtw 2]; ldrb w0, [x1, w2, uxtw]
	stp x29, x30, [sp, -16]!; ldp q0, q1, [x0], #-1024; ldxr x0, [x1, #0]; prfm pldl1keep, [x0, 8]; prfm #7, [x0]
	fmov d0, 1.0e+0; fmov s0, #-0.125; fmov d0, #31.0; fmov d0, xzr; fmov s0, #0.0; fcmp d0, #0.0; fmov v0.4s, #2.5
	movi v0.2d, 0; movi d0, #0xff00ff00ff00ff00; movi v0.4s, 0x12, msl 8; movi v0.16b, 255; bic v0.8h, #1, lsl 8
	ins v0.s[1], w1; umov w0, v1.s[2]; dup s0, v1.s[3]; not v0.16b, v1.16b; sxtl v0.4s, v1.4h; uxtl2 v0.2d, v1.4s
	cmlt v0.4s, v1.4s, v2.4s; fcmle v0.2d, v1.2d, v2.2d; fcmeq v0.4s, v1.4s, 0; cmeq v0.8b, v1.8b, 0
	ld1 {v0.16b - v3.16b}, [x0], 64; ld2 {v31.4s, v0.4s}, [x0], x1; st1 {v0.d}[1], [x0]; tbl v0.8b, {v1.16b}, v2.8b
	mrs x0, tpidr_el0; msr FPCR, x0; mrs x0, s3_3_c13_c0_5; dmb ish; isb sy; hint 34; bti c; dc zva, x0; brk #1000
	.inst	0xd503201f
1:	beq 1b; b.cs 2f; bcc 1b; cbz w0, 1b; tbnz x0, #3, 2f; tbz x0, 40, 1b; b 1b; bl f; b.ne .+8; b #-8
2:	bl outside; b outside; b.eq outside; cbnz x0, outside; adr x0, 1b; adr x0, outside; ldr x0, 2b; ldr d0, outside
	adrp x0, b1; bl eq; adrp x0, .Ldata+8; add x0, x0, :lo12:.Ldata+8; ldr w0, [x0, #:lo12:.Ldata]; adrp x0, f
	ldrb w0, [x0, :lo12:b1]; ldrh w0, [x0, :lo12:b1]; ldr q0, [x0, :lo12:b1]; add x0, x0, 2b - 1b
	adrp x0, :got:outside; ldr x0, [x0, :got_lo12:outside]; adrp x0, :gottprel:t; ldr x0, [x0, :gottprel_lo12:t]
	add x0, x0, #:tprel_hi12:t, lsl #12; add x0, x0, :tprel_hi12:t; add x0, x0, :tprel_lo12_nc:t
	adrp x0, :tlsdesc:t; ldr x1, [x0, :tlsdesc_lo12:t]; add x0, x0, :tlsdesc_lo12:t; .tlsdesccall t; blr x1
	movz x0, #:abs_g0_nc:b1; movk x0, #:abs_g1_nc:b1; movk x0, #:abs_g2_nc:b1; movk x0, #:abs_g3:b1
	.cfi_def_cfa w29, 16; .cfi_offset w30, -8; .cfi_offset b8, -24; .cfi_negate_ra_state
	.p2align 5
	.cfi_endproc
	.data
.Ldata:	.byte (2b - 1b) >> 2; .hword 1; .align 3; .word f - ., outside; .xword f
// Numbers that are known only later, named registers, and literal pools
mov x2, #length; mov w0, #(2f - 1f); 1: movz x0, #:abs_g2:0x123456789abc; 2: movk x0, #:abs_g0_nc:0x12345
length = 0x3000
count .req x3; sums .req v3
add count, count, #1; ldr x0, [count, count]; add sums.4s, sums.4s, sums.4s; mov w0, sums.s[1]
.unreq count
count .req w1
add count, count, #1
ldr x0, =message; ldr w1, =0x12345678; ldr x2, =0x50000; ldr x3, =message
.ltorg
ldr x0, =0x123456789; .dword 5
.arch armv8.4-a+fp16
dmb #11; dsb #15; isb #15; clrex #3; rev64 x0, x1; mov v0.4s, v1.4s; fmov h0, #0.0
caspal x0, x1, x2, x3, [sp]; sdot v0.4s, v1.16b, v2.4b[1]; adrp x0, :pg_hi21_nc:message
