"""The general-purpose, system and x87 instructions. `forms.py` explains the notation."""

CONDITIONS = ("o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g")


def _for_each_condition(stem: str) -> str:
    return " ".join(f"{stem}{name}={code:X}" for code, name in enumerate(CONDITIONS))


GENERAL = f"""
: movabs=
  *:q  r64 iq       | B8 +r W1
  *:b  al at8       | A0
  *:v  av atv       | A1
  *:b  at8 al       | A2
  *:v  atv av       | A3

: mov=
  *:v  rv/m rv      | 89
  *:v  rv rv/m      | 8B got
  *:b  r8/m r8      | 88
  *:b  r8 r8/m      | 8A
  *:b  r8 ib        | B0 +r
  *:v  rz iz        | B8 +r
  *:b  r8/m ib      | C6 /0
  *:v  rv/m iz      | C7 /0
  *>movabs:q r64 iq | B8 +r W1
  *:v  rv/ sreg     | 8C
  *:w  m16 sreg     | 8C
  *:v  sreg rv/     | 8E
  *:w  sreg m16     | 8E

: movsxd= movsx=
  *>movslq r64 r32/m | 63 W1

: movzx=B6,movz movsx=BE,movs
  *>$2b:v  rv r8/m  | 0F$1
  *>$2w:v  rv r16/m | 0F$1 +1

: lea=
  *:v  rv m         | 8D

: add=00,0 or=08,1 adc=10,2 sbb=18,3 and=20,4 sub=28,5 xor=30,6 cmp=38,7
  *:v  rv/m rv      | $1 +1
  *:v  rv/m sb      | 83 /$2
  *:v  rv rv/m      | $1 +3 got
  *:v  av iz        | $1 +5 constant
  *:v  rv/m iz      | 81 /$2
  *:b  al ib        | $1 +4
  *:b  r8/m ib      | 80 /$2
  *:b  r8/m r8      | $1
  *:b  r8 r8/m      | $1 +2

: test=
  *:v  rv/m rv      | 85 got
  *:b  r8/m r8      | 84
  *:b  al ib        | A8
  *:b  r8/m ib      | F6 /0
  *:v  av iz        | A9
  *:v  rv/m iz      | F7 /0
  *:v  rv mv        | 85 got
  *:b  r8 m8        | 84

: not=F6,2 neg=F6,3 mul=F6,4 imul=F6,5 div=F6,6 idiv=F6,7 inc=FE,0 dec=FE,1
  *:v  rv/m         | $1 +1 /$2
  *:b  r8/m         | $1 /$2

: imul=
  *:v  rv rv/m      | 0FAF
  *:v  rv rv/m sb   | 6B
  *:v  rv rv/m iz   | 69

: rol=0 ror=1 rcl=2 rcr=3 shl=4 shr=5 sar=7
  *:v  rv/m         | D1 /$1
  *:v  rv/m 1       | D1 /$1
  *:v  rv/m ub      | C1 /$1
  *:v  rv/m cl      | D3 /$1
  *:b  r8/m         | D0 /$1
  *:b  r8/m 1       | D0 /$1
  *:b  r8/m ub      | C0 /$1
  *:b  r8/m cl      | D2 /$1

: shld=A4 shrd=AC
  *:v  rv/m rv ub   | 0F$1
  *:v  rv/m rv cl   | 0F$1 +1

: bt=A3,4 bts=AB,5 btr=B3,6 btc=BB,7
  *:v  rv/m rv      | 0F$1
  *:v  rv/m ub      | 0FBA /$2

: bsf=0FBC bsr=0FBD tzcnt=F30FBC lzcnt=F30FBD popcnt=F30FB8
  *:v  rv rv/m      | $1

: {_for_each_condition("cmov")}
  *:v  rv rv/m      | 0F4$1

: {_for_each_condition("set")}
  *    r8/m         | 0F9$1 /0

: {_for_each_condition("j")}
  *    rel8         | 7$1
  *    rel32        | 0F8$1

: jmp=
  *    rel8         | EB
  *    rel32        | E9
  *:q  r64/m        | FF /4 got

: call=
  *:q  rel32        | E8
  *:q  r64/m        | FF /2 got

: loopne=E0 loope=E1 loop=E2 jrcxz=E3
  *    rel8         | $1

: ret=
  *:q               | C3
  *:q  iw           | C2

: push=50,FF,6,A0 pop=58,8F,0,A1
  *:q  r64          | $1 +r
  *:q  r64/m        | $2 /$3
  *:w  r16          | $1 +r o16
  *:w  r16/m        | $2 /$3 o16
  *:q  fs           | 0F$4
  *:q  gs           | 0F$4 +8

: push=
  *:q  sb           | 6A
  *:q  iz           | 68

: nop=
  *                 | 90
  *:v  rv/m         | 0F1F /0

: xchg=
  *:l  eax eax      | 87C0
  *:v  av rv        | 90 +r
  *:v  rv av        | 90 +r
  *:v  rv rv/       | 87
  *:v  mv rv        | 87
  *:v  rv mv        | 87
  *:b  r8 r8/       | 86
  *:b  m8 r8        | 86
  *:b  r8 m8        | 86

: xadd=C0 cmpxchg=B0
  *:v  rv/m rv      | 0F$1 +1
  *:b  r8/m r8      | 0F$1

: bswap=
  *:v  ry           | 0FC8 +r

: movbe=
  *:v  rv mv        | 0F38F0
  *:v  mv rv        | 0F38F1

: movnti=0FC3
  *:v  my ry        | $1

: movdiri=
  *    my ry        | 0F38F9

: crc32=
  *:b  ry r8/m      | F20F38F0
  *:w  r32 r16/m    | F20F38F1 o16
  *:v  ry ry/m      | F20F38F1

: adcx=66 adox=F3
  *:v  ry ry/m      | $10F38F6

: andn=0F38F2 pdep=F20F38F5 pext=F30F38F5 mulx=F20F38F6
  *:v  ry ry ry/m   | VEX $1 x

: bextr=0F38F7 bzhi=0F38F5 shlx=660F38F7 sarx=F30F38F7 shrx=F20F38F7
  *:v  ry ry/m ry   | VEX $1 x

: blsr=1 blsmsk=2 blsi=3
  *:v  ry ry/m      | VEX 0F38F3 /$1 x

: rorx=
  *:v  ry ry/m ub   | VEX F20F3AF0 x

: cbw=98,o16,cbtw cwde=98,,cwtl cdqe=98,W1,cltq cwd=99,o16,cwtd cdq=99,,cltd cqo=99,W1,cqto
: pushfq=9C,,pushfq popfq=9D,,popfq iretq=CF,W1,iretq iretd=CF,,iretl retf=CB,,lretl
: movsb=A4,,movsb movsw=A5,o16,movsw movsd=A5,,movsl movsq=A5,W1,movsq
: cmpsb=A6,,cmpsb cmpsw=A7,o16,cmpsw cmpsd=A7,,cmpsl cmpsq=A7,W1,cmpsq
: stosb=AA,,stosb stosw=AB,o16,stosw stosd=AB,,stosl stosq=AB,W1,stosq
: lodsb=AC,,lodsb lodsw=AD,o16,lodsw lodsd=AD,,lodsl lodsq=AD,W1,lodsq
: scasb=AE,,scasb scasw=AF,o16,scasw scasd=AF,,scasl scasq=AF,W1,scasq
: insb=6C,,insb insw=6D,o16,insw insd=6D,,insl outsb=6E,,outsb outsw=6F,o16,outsw outsd=6F,,outsl
  *>$3              | $1 $2

: leave=C9 int3=CC hlt=F4 cmc=F5 clc=F8 stc=F9 cli=FA sti=FB cld=FC std=FD sahf=9E lahf=9F wait=9B xlatb=D7
: pause=F390 syscall=0F05 ud2=0F0B wrmsr=0F30 rdtsc=0F31 rdmsr=0F32 rdpmc=0F33 sysenter=0F34 cpuid=0FA2
: emms=0F77 lfence=0FAEE8 mfence=0FAEF0 sfence=0FAEF8 endbr64=F30F1EFA endbr32=F30F1EFB monitor=0F01C8
: mwait=0F01C9 xgetbv=0F01D0 xsetbv=0F01D1 xend=0F01D5 xtest=0F01D6 serialize=0F01E8 rdpkru=0F01EE
: wrpkru=0F01EF swapgs=0F01F8 rdtscp=0F01F9 saveprevssp=F30F01EA
: lock=F0 rep=F3 repne=F2 data16=66 addr32=67 rex64=48 notrack=3E cs=2E ds=3E es=26 ss=36 fs=64 gs=65
  *                 | $1

: int=ub,CD xabort=ib,C6F8
  *    $1           | $2

: xbegin=
  *    rel32        | C7F8

: enter=
  *    iw ib        | C8

: in=
  *:b  al ub        | E4
  *:v  az ub        | E5
  *:b  al dx        | EC
  *:v  az dx        | ED

: out=
  *:b  ub al        | E6
  *:v  ub az        | E7
  *:b  dx al        | EE
  *:v  dx az        | EF

: ud1=
  *:v  rv rv/m      | 0FB9

: rdrand=6 rdseed=7
  *:v  rv/          | 0FC7 /$1

: rdfsbase=0 rdgsbase=1 wrfsbase=2 wrgsbase=3
  *:v  ry/          | F30FAE /$1

: rdsspd=32,1E,1,W0 rdsspq=64,1E,1,W1 incsspd=32,AE,5,W0 incsspq=64,AE,5,W1 rdpid=64,C7,7
  *    r$1/         | F30F$2 /$3 $4

: prefetchnta=8,0F18,0 prefetcht0=8,0F18,1 prefetcht1=8,0F18,2 prefetcht2=8,0F18,3 prefetch=8,0F0D,0
: prefetchw=8,0F0D,1 clflush=8,0FAE,7 clflushopt=8,660FAE,7 clwb=8,660FAE,6 rstorssp=32,F30F01,5
: cldemote=8,0F1C,0
: cmpxchg8b=64,0FC7,1,W0 cmpxchg16b=128,0FC7,1,W1 ldmxcsr=32,0FAE,2 stmxcsr=32,0FAE,3
: fxsave=,0FAE,0,W0 fxrstor=,0FAE,1,W0 xsave=,0FAE,4,W0 xrstor=,0FAE,5,W0 xsaveopt=,0FAE,6,W0
: fxsave64=,0FAE,0,W1 fxrstor64=,0FAE,1,W1 xsave64=,0FAE,4,W1 xrstor64=,0FAE,5,W1 xsaveopt64=,0FAE,6,W1
: xsavec64=,0FC7,4,W1 fldenv=,D9,4 fldcw=16,D9,5 fnstenv=,D9,6 fnstcw=16,D9,7 frstor=,DD,4
: fnsave=,DD,6 fnstsw=16,DD,7 fbld=80,DF,4 fbstp=80,DF,6 xsavec=,0FC7,4,W0
  *    m$1          | $2 /$3 $4

: fadd=0,0,fadd fmul=1,1,fmul fsub=4,5,fsubr fsubr=5,4,fsub fdiv=6,7,fdivr fdivr=7,6,fdiv
  *    st sti/      | D8 /$1
  *>$3 sti/ st      | DC /$2

: faddp=0,faddp fmulp=1,fmulp fsubrp=4,fsubp fsubp=5,fsubrp fdivrp=6,fdivp fdivp=7,fdivrp
  *>$2 sti/ st      | DE /$1

: fadd=0 fmul=1 fcom=2 fcomp=3 fsub=4 fsubr=5 fdiv=6 fdivr=7
  *:s  m32          | D8 /$1
  *:l  m64          | DC /$1

: fiadd=0 fimul=1 ficom=2 ficomp=3 fisub=4 fisubr=5 fidiv=6 fidivr=7
  *:s  m16          | DE /$1
  *:l  m32          | DA /$1

: fld=0 fst=2 fstp=3
  *:s  m32          | D9 /$1
  *:l  m64          | DD /$1

: fld=5 fstp=7
  *:t  m80          | DB /$1

: fild=0 fisttp=1 fist=2 fistp=3
  *:s  m16          | DF /$1
  *:l  m32          | DB /$1

: fild=DF,5 fistp=DF,7 fisttp=DD,1
  *:ll m64          | $1 /$2

: fcom=D8,2 fcomp=D8,3 fld=D9,0 fxch=D9,1 ffree=DD,0 fst=DD,2 fstp=DD,3 fucom=DD,4 fucomp=DD,5 ffreep=DF,0
  *    sti/         | $1 /$2

: fcmovb=DA,0 fcmove=DA,1 fcmovbe=DA,2 fcmovu=DA,3 fcmovnb=DB,0 fcmovne=DB,1 fcmovnbe=DB,2 fcmovnu=DB,3
: fucomi=DB,5 fcomi=DB,6 fucompi=DF,5 fcompi=DF,6
  *    st sti/      | $1 /$2

: fnstsw=
  *    ax           | DFE0

: fnop=D9D0 fchs=D9E0 fabs=D9E1 ftst=D9E4 fxam=D9E5 fld1=D9E8 fldl2t=D9E9 fldl2e=D9EA fldpi=D9EB fldlg2=D9EC
: fldln2=D9ED fldz=D9EE f2xm1=D9F0 fyl2x=D9F1 fptan=D9F2 fpatan=D9F3 fxtract=D9F4 fprem1=D9F5 fdecstp=D9F6
: fincstp=D9F7 fprem=D9F8 fyl2xp1=D9F9 fsqrt=D9FA fsincos=D9FB frndint=D9FC fscale=D9FD fsin=D9FE fcos=D9FF
: fucompp=DAE9 fnclex=DBE2 fninit=DBE3 fcompp=DED9
  *                 | $1
"""
