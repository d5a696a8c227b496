"""The integer, memory, system and scalar floating-point instructions. `forms.py` explains the notation."""

from jitney.targets.aarch64.isa.registers import CONDITIONS

# Each load and store: the end of its name, its register, its size, and its bits.
_BOTH_WAYS = (
    "b,w,1,38",
    "h,w,2,78",
    ",w,4,B8",
    ",x,8,F8",
    ",b,1,3C",
    ",h,2,7C",
    ",s,4,BC",
    ",d,8,FC",
    ",q,16,3C8",
)
_SIGNED = ("sb,x,1,388", "sb,w,1,38C", "sh,x,2,788", "sh,w,2,78C", "sw,x,4,B88")
_WIDTHS = (("b", "w", "0"), ("h", "w", "4"), ("", "w", "8"), ("", "x", "C"))


def _transfers(stem: str) -> str:
    members = [f"st{stem}{entry}" for entry in _BOTH_WAYS] + [f"ld{stem}{entry},004" for entry in _BOTH_WAYS]
    return " ".join(
        member.replace(",", "=", 1) for member in members + [f"ld{stem}{entry}" for entry in _SIGNED]
    )


def _in_each_width(members: str) -> str:
    """The members, for bytes, halfwords, words and doublewords. Adds a register and bits as arguments."""
    pairs = [member.split("=") for member in members.split()]
    return " ".join(
        f"{name}{end}={register},{bits},{rest}" for name, rest in pairs for end, register, bits in _WIDTHS
    )


def _in_each_order(members: str, orders: str) -> str:
    pairs = [member.split("=") for member in members.split()]
    ways = [order.split("=") for order in orders.split()]
    return _in_each_width(
        " ".join(f"{name}{end}={rest},{bits}" for name, rest in pairs for end, bits in ways)
    )


_ATOMICS = "ldadd=0 ldclr=1 ldeor=2 ldset=3 ldsmax=4 ldsmin=5 ldumax=6 ldumin=7"
_BRANCHES = " ".join(f"b.{name}={code:X}" for code, name in enumerate(CONDITIONS))

GENERAL = f"""
: mov=
  *  R.d R.m                    | 2A0003E0 /wx
  *  R.d+ R.n+                  | 11 /wx sp
  *  R.d wide                   | 528 /wx check
  *  R.d ~wide                  | 128 /wx check
  *  R.d+ pattern               | 320003E0 /wx check

: movn=128 movz=528 movk=728
  *  R.d quarter lsl16?         | $1 /wx

: adr=1,adr adrp=9,adrp
  *  x.d $2                     | $1

: cmn=2,6 cmp=6,2
  *  R.n R.m shift?             | 0B00001F $1 /wx
  *  R.n+ addend lsl12?         | 1100001F $1 /wx
  *  R.n+ pages                 | 1140001F $1 /wx alias
  *  R.n+ -addend lsl12?        | 1100001F $2 /wx alias
  *  R.n+ -pages                | 1140001F $2 /wx alias
  *  R.n+ R.m lsl4?             | 0B20401F $1 /wx x:2000 sp
  *  R.n+ w.m extend            | 0B20001F $1 /wx
  *  x.n+ x.m extendx           | 8B20001F $1

: neg=4 negs=6
  *  R.d R.m shift?             | 0B0003E0 $1 /wx

: add=0,4,+ sub=4,0,+ adds=2,6 subs=6,2
  *  R.d R.n R.m shift?         | 0B $1 /wx
  *  R.d$3 R.n+ addend lsl12?   | 11 $1 /wx
  *  R.d$3 R.n+ pages           | 114 $1 /wx alias
  *  R.d$3 R.n+ -addend lsl12?  | 11 $2 /wx alias
  *  R.d$3 R.n+ -pages          | 114 $2 /wx alias
  *  R.d$3 R.n+ R.m lsl4?       | 0B204 $1 /wx x:2000 sp
  *  R.d$3 R.n+ w.m extend      | 0B2 $1 /wx
  *  x.d$3 x.n+ x.m extendx     | 8B2 $1

: ngc=5A ngcs=7A
  *  R.d R.m                    | $1 1F@5 /wx

: tst=
  *  R.n R.m rotate?            | 6A00001F /wx
  *  R.n logical                | 7200001F /wx

: mvn=
  *  R.d R.m rotate?            | 2A2003E0 /wx

: and=0,+ orr=2,+ eor=4,+ ands=6
  *  R.d R.n R.m rotate?        | 0A $1 /wx
  *  R.d$2 R.n logical          | 12 $1 /wx

: bic=0,+ orn=2,+ eon=4,+ bics=6
  *  R.d R.n R.m rotate?        | 0A2 $1 /wx
  *  R.d$2 R.n ~logical         | 12 $1 /wx alias

: asr=13 lsr=53
  *  R.d R.n immr               | $1 1F@10 /wx x:408000

: lsl=
  *  R.d R.n lsl                | 53 /wx x:400000

: sxtb=13,7 sxth=13,F
  *  R.d w.n                    | $1 $2@10 /wx x:400000

: sxtw=x,93407C uxtb=w,53001C uxth=w,53003C
  *  $1.d w.n                   | $2

: uxtb=53001C uxth=53003C uxtw=D3407C
  *  x.d w.n                    | $1 alias

: bfc=
  *  R.d at inserted            | 330003E0 /wx x:400000 alias

: sbfiz=13 bfi=33 ubfiz=53
  *  R.d R.n at inserted        | $1 /wx x:400000

: sbfx=13 bfxil=33 ubfx=53
  *  R.d R.n immr extracted     | $1 /wx x:400000

: sbfm=13 bfm=33 ubfm=53
  *  R.d R.n immr imms          | $1 /wx x:400000 alias

: ror=
  *  R.d R.nm imms              | 138 /wx x:400000

: extr=
  *  R.d R.n R.m imms           | 138 /wx x:400000

: adc=1A adcs=3A sbc=5A sbcs=7A udiv=1AC008 sdiv=1AC00C lsl=1AC020 lsr=1AC024 asr=1AC028 ror=1AC02C
: mul=1B007C mneg=1B00FC lslv=1AC020,alias lsrv=1AC024,alias asrv=1AC028,alias rorv=1AC02C,alias
  *  R.d R.n R.m                | $1 $2 /wx

: madd=1B msub=1B008
  *  R.d R.n R.m R.a            | $1 /wx

: smull=9B207C smnegl=9B20FC umull=9BA07C umnegl=9BA0FC
  *  x.d w.n w.m                | $1

: smaddl=9B2 smsubl=9B208 umaddl=9BA umsubl=9BA08
  *  x.d w.n w.m x.a            | $1

: smulh=9B407C umulh=9BC07C
  *  x.d x.n x.m                | $1

: rbit=0 rev16=1 clz=4 cls=5 rev=2,x:400
  *  R.d R.n                    | 5AC $1@10 /wx $2

: rev32=DAC008 rev64=DAC00C,alias
  *  x.d x.n                    | $1 $2

: crc32b=w,1AC040 crc32h=w,1AC044 crc32w=w,1AC048 crc32x=x,9AC04C
: crc32cb=w,1AC050 crc32ch=w,1AC054 crc32cw=w,1AC058 crc32cx=x,9AC05C
  *  w.d w.n $1.m               | $2

: cset=1A9F07E csetm=5A9F03E
  *  R.d !cond                  | $1 /wx

: cinc=1A8004 cinv=5A8 cneg=5A8004
  *  R.d R.nm !cond             | $1 /wx

: csel=1A8 csinc=1A8004 csinv=5A8 csneg=5A8004
  *  R.d R.n R.m cond           | $1 /wx

: ccmn=3A4 ccmp=7A4
  *  R.n R.m u4@0 cond          | $1 /wx
  *  R.n u5@16 u4@0 cond        | $1 1@11 /wx

: b=jump,14 bl=call,94
  *  $1                         | $2

: {_BRANCHES} b.cs=2,alias b.cc=3,alias
  *  near                       | 54 $1@0 $2

: cbz=34 cbnz=35
  *  R.d near                   | $1 /wx

: tbz=36 tbnz=37
  *  w.d u5@19 close            | $1
  *  x.d highbit close          | $1 8
  *  x.d u5@19 close            | $1 alias

: ret=D65F03C retaa=D65F0BFF retab=D65F0FFF nop=D503201F yield=D503203F wfe=D503205F wfi=D503207F
: sev=D503209F sevl=D50320BF xpaclri=D50320FF csdb=D503229F paciasp=D503233F pacibsp=D503237F
: autiasp=D50323BF autibsp=D50323FF autia1716=D503219F autib1716=D50321DF bti=D503241F clrex=D5033F5F
: isb=D5033FDF ssbb=D503309F pssbb=D503349F sb=D50330FF esb=D503221F dgh=D50320DF pacia1716=D503211F
: pacib1716=D503215F paciaz=D503231F pacibz=D503235F autiaz=D503239F autibz=D50323DF
  *                             | $1

: br=D61F blr=D63F ret=D65F
  *  x.n                        | $1

: svc=code,D4000001 hvc=code,D4000002 smc=code,D4000003 brk=code,D42 hlt=code,D44 udf=u16@0,0
: bti=landing,D503241F hint=u7@5,D503201F isb=sy,D5033FDF,alias dsb=barrier,D503309F dmb=barrier,D50330BF
  *  $1                         | $2 $3

: dsb=D503309F dmb=D50330BF isb=D50330DF clrex=D503305F
  *  u4@8                       | $1 alias

: pacia=0 pacib=1 pacda=2 pacdb=3 autia=4 autib=5 autda=6 autdb=7
  *  x.d x.n+                   | DAC1 $1@10

: xpaci=DAC143E xpacd=DAC147E
  *  x.d                        | $1

: mrs=x.d,system,D52 msr=system,x.d,D50 dc=dcache,x.d,D50B7 ic=ivau,x.d,D50B752
  *  $1 $2                      | $3

: {_transfers("r")}
  *  $1.d [u12*$2]              | $3 $4 01
  *  $1.d [index*$2]            | $3 $4 002008
  *  $1.d [s9]                  | $3 $4 alias
  *  $1.d [],s9                 | $3 $4 1@10
  *  $1.d [s9]!                 | $3 $4 3@10

: {_transfers("ur")}
  *  $1.d [s9]                  | $3 $4

: {_in_each_width("stlur=19 ldapur=194")} ldapursb=x,0,198 ldapursb=w,0,19C ldapursh=x,4,198
: ldapursh=w,4,19C ldapursw=x,8,198
  *  $1.d [s9]                  | $2 $3

: ldr=w,18 ldr=x,58 ldr=s,1C ldr=d,5C ldr=q,9C ldrsw=x,98
  *  $1.d literal               | $2

: prfm=prefetch prfm=u5@0
  *  $1 [u12*8]                 | F98
  *  $1 [index*8]               | F8A008
  *  $1 [s9]                    | F88 alias
  *  $1 literal                 | D8

: prfum=prefetch prfum=u5@0
  *  $1 [s9]                    | F88

: stp=w,4,28 stp=x,8,A8 stp=s,4,2C stp=d,8,6C stp=q,16,AC
: ldp=w,4,284 ldp=x,8,A84 ldp=s,4,2C4 ldp=d,8,6C4 ldp=q,16,AC4 ldpsw=x,4,684
  *  $1.d $1.a [s7*$2]          | $3 01
  *  $1.d $1.a [],s7*$2         | $3 008
  *  $1.d $1.a [s7*$2]!         | $3 018

: stnp=w,4,28 stnp=x,8,A8 stnp=s,4,2C stnp=d,8,6C stnp=q,16,AC
: ldnp=w,4,284 ldnp=x,8,A84 ldnp=s,4,2C4 ldnp=d,8,6C4 ldnp=q,16,AC4
  *  $1.d $1.a [s7*$2]          | $3

: {_in_each_width("ldxr=085F7C ldaxr=085FFC ldar=08DFFC stlr=089FFC ldapr=38BFC")}
  *  $1.d []                    | $2 $3

: {_in_each_width("stxr=08007C stlxr=0800FC")}
  *  w.m $1.d []                | $2 $3

: ldxp=w,887F ldxp=x,C87F ldaxp=w,887F8 ldaxp=x,C87F8
  *  $1.d $1.a []               | $2

: stxp=w,882 stxp=x,C82 stlxp=w,88208 stlxp=x,C8208
  *  w.m $1.d $1.a []           | $2

: {_in_each_order("cas=08A07C", "=0 a=004 l=00008 al=00408")}
  *  $1.m $1.d []               | $2 $3 $4

: casp=w,0 casp=x,4 caspa=w,004 caspa=x,404 caspl=w,00008 caspl=x,40008 caspal=w,00408 caspal=x,40408
  *  $1.m $1>m $1.d $1>d []     | 08207C $2

: {_in_each_order(_ATOMICS.replace("ld", "st"), "=0 l=004")}
  *  $1.m []                    | 3820001F $2 $3@12 $4

: {_in_each_order(_ATOMICS + " swp=8", "=0 a=008 l=004 al=00C")}
  *  $1.m $1.d []               | 382 $2 $3@12 $4

: fmov=0 fabs=1 fneg=2 fsqrt=3 frintn=8 frintp=9 frintm=A frintz=B frinta=C frintx=E frinti=F
  *  E.d E.n                    | 1E204 $1@15 /fp

: fcvt=s,h,1EE24 fcvt=d,h,1EE2C fcvt=h,s,1E23C fcvt=d,s,1E22C fcvt=h,d,1E63C fcvt=s,d,1E624
: fmov=w,s,1E26 fmov=s,w,1E27 fmov=x,d,9E66 fmov=d,x,9E67 fmov=w,h,1EE6 fmov=h,w,1EE7 fmov=x,h,9EE6
: fmov=h,x,9EE7 fmov=x,d[1],9EAE fmov=d[1],x,9EAF fjcvtzs=w,d,1E7E
  *  $1.d $2.n                  | $3

: fmov=
  *  E.d float                  | 1E201 /fp
  *  s.d 0.0                    | 1E2703E alias
  *  d.d 0.0                    | 9E6703E alias
  *  h.d 0.0                    | 1EE703E alias

: fmul=0 fdiv=1 fadd=2 fsub=3 fmax=4 fmin=5 fmaxnm=6 fminnm=7 fnmul=8
  *  E.d E.n E.m                | 1E2008 $1@12 /fp

: fmadd=1F fmsub=1F008 fnmadd=1F2 fnmsub=1F208
  *  E.d E.n E.m E.a            | $1 /fp

: fcmp=0 fcmpe=1
  *  E.n E.m                    | 1E202 $1@4 /fp
  *  E.n 0.0                    | 1E202008 $1@4 /fp

: fccmp=0 fccmpe=1
  *  E.n E.m u4@0 cond          | 1E2004 $1@4 /fp

: fcsel=
  *  E.d E.n E.m cond           | 1E200C /fp

: fcvtns=00 fcvtnu=01 fcvtas=04 fcvtau=05 fcvtps=08 fcvtpu=09 fcvtms=10 fcvtmu=11 fcvtzs=18 fcvtzu=19
  *  R.d E.n                    | 1E2 $1@16 /wx /fp

: fcvtzs=18 fcvtzu=19
  *  w.d E.n fraction           | 1E008 $1@16 /fp /w
  *  x.d E.n fraction           | 9E $1@16 /fp

: scvtf=2 ucvtf=3
  *  E.d R.n                    | 1E2 $1@16 /wx /fp
  *  E.d w.n fraction           | 1E008 $1@16 /fp /w
  *  E.d x.n fraction           | 9E $1@16 /fp
"""
