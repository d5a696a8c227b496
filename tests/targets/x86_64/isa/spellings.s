# Abbreviations, aliases and special cases. llvm-mc must make the same object of these.
	sall	%eax; salq $1, %rdx; shrb %cl, (%rax); shld %eax, %ebx; imul $3, %eax; imulq $300, (%rdi), %rax
	jc	.+2; jnb .+2; setc %al; setnb (%rax); cmovnb %eax, %ebx; cmovel (%rax), %ebx; bswap %r9d
	call	*%rax; callq *8(%rax); jmp *(%rax,%rbx,8); notrack jmp *%rax; jmpq *table(,%rax,8); ret; retq $8
	movzbl	%ah, %eax; movsbq (%rax), %rax; movslq %eax, %rax; movzx %al, %ecx; movsx %ax, %rcx
	cltq; cqto; cwtl; cltd; cbtw; cdq; cqo; leave; leaveq; pushf; popfq; int $3; int $0x80
	movq	$0x123456789, %rax; movabsq $1, %rax; movq $-1, %rax; movl $-1, %eax; movl $0xffffffff, (%rax)
	addl	$0xffffff80, %eax; addw $0xffff, %ax; addw $200, %ax; andq $0xfffffffffffffff0, %rsp; addb $255, %al
	xchg	%eax, %eax; xchg %rax, %rbx; xchg %ebx, %eax; xchg %ecx, %edx; xchg (%rax), %cl; test (%rax), %ecx
	movq	%rax, %xmm0; movd %xmm0, %rax; movq (%rax), %xmm0; movq %xmm1, %xmm0; movq %xmm0, (%rax)
	cvttsd2siq %xmm0, %rax; cvtsi2sdq %rax, %xmm0; cvtsi2ssl (%rax), %xmm0; vcvtpd2psy (%rax), %xmm0
	cmpltsd	%xmm1, %xmm0; vcmpnle_uqps %ymm1, %ymm2, %k1; vpcmpnequb %zmm1, %zmm2, %k1 {%k2}
	pclmulhqlqdq %xmm1, %xmm0; blendvps %xmm1, %xmm2; pmovmskb %xmm0, %rax; pextrw $1, %xmm0, (%rax)
	vmovaps	%xmm9, %xmm0; vmovss %xmm9, %xmm1, %xmm0; vpxor %ymm9, %ymm1, %ymm0; vpsubb %ymm9, %ymm1, %ymm0
	{evex} vaddps %xmm0, %xmm1, %xmm2; {vex3} vaddps %xmm0, %xmm1, %xmm2; {vex} vpdpbusd %xmm0, %xmm1, %xmm2
	rep movsb; rep; stosq; repne scasb; movsl (%rsi), %es:(%rdi); stos %al, (%rdi); rep ret; rep bsf %eax, %eax
	lock addw $1, %fs:(%rax); lock; cmpxchg16b (%rdi); inb %dx, %al; outl %eax, $8
	fadd	%st(1); faddp; fsubp %st, %st(2); fsubrp; fdiv %st, %st(3); fdivr %st(3), %st; fxch; fucomip %st(1), %st
	fildq	(%rax); fistpll (%rax); flds (%rax); fstpt (%rax); fstsw %ax; fnstsw; fstcw (%rax); fucom; fcomi %st(2)
	movl	8, %eax; movl (%r13), %eax; movl (%r12), %eax; movl (,%rax), %eax; movl -(4*2)(%eax,%ebx), %eax
	movl	$x, %eax; movq $x+1, %rax; cmpq $x, %rax; testl $x, %eax; pushq $x; movabsq $x, %rax; movabsq x, %rax
	movl	$1, x(%rip); addq x@GOTPCREL(%rip), %rax; call *x@GOTPCREL(%rip); movl x@GOTPCREL(%rip), %eax
	data16 leaq t@TLSGD(%rip), %rdi; .value 0x6666; rex64; call __tls_get_addr@PLT
	movq	t@gottpoff(%rip), %rax; movl %fs:t@tpoff, %eax; leaq t@dtpoff(%rax), %rax
	leaq	t@tlsdesc(%rip), %rax; call *t@tlscall(%rax); leaq _GLOBAL_OFFSET_TABLE_(%rip), %rax

andl $~0x80000000, %eax; andb $~0x80, (%rax); movzb (%rax), %eax; cvtsi2sd (%rax), %xmm0; xlat
vcmplt_osps %xmm0, %xmm1, %xmm2; vmovd %rax, %xmm0; in (%dx), %al; xacquire lock addl %eax, (%rax)
.set pointer, %rdi
movq 8(pointer), %rax; movq (pointer,pointer,2), pointer
.set pointer, %rsi
movq 8(pointer), %rax
	.intel_syntax noprefix
	mov	eax, DWORD PTR 8[rsp]; mov eax, [rax*4 + rbx - 2*3]; mov eax, [rax + rsp]; mov rax, qword ptr fs:40
	lea	rax, x[rip + 4]; mov eax, offset x; mov eax, x; call qword ptr [rax]; push qword ptr [rax]
	movsd; movsd xmm0, [rax]; movsb byte ptr es:[rdi], byte ptr [rsi]; fadd st, st(2); fsubp st(1), st
	vaddps	zmm0 {k1} {z}, zmm1, dword ptr [rax + 64]{1to16}; vcmpps k1, zmm0, zmm1, {sae}, 3
	jmp	short near_by
near_by:
