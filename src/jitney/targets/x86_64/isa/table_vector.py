"""MMX, SSE to SSE4.2, AVX, AVX2, FMA and AVX-512. `forms.py` explains the notation.

Most families hold one operation in all its generations: `*` is the SSE form, and `v*` the VEX and EVEX
forms. What only AVX-512 has is in `table_avx512.py`.
"""

# Operations whose two sources may change places, which sometimes allows the short VEX prefix.
COMMUTATIVE = """
    addps addpd mulps mulpd andps andpd orps orpd xorps xorpd pand por pxor paddb paddw paddd paddq paddsb
    paddsw paddusb paddusw pavgb pavgw pcmpeqb pcmpeqw pcmpeqd pmaddwd pmaxsw pmaxub pminsw pminub pmulhw
    pmulhuw pmullw pmuludq psadbw
"""


def _fused(lanes: str, stems: str) -> str:
    """FMA's members. A stem gives the low digit of the opcode, and the order of the operands the high one."""
    return " ".join(
        f"vf{stem}{order}{lanes}{precision}={high}{low},W{w},{32 << w}"
        for stem, low in (member.split("=") for member in stems.split())
        for order, high in (("132", "9"), ("213", "A"), ("231", "B"))
        for w, precision in enumerate("sd")
    )


FLOATING = f"""
: movups=0F10,0F11,w0 movupd=660F10,660F11,w1 movaps=0F28,0F29,w0 movapd=660F28,660F29,w1
  *    xmm xmm/m               | $1
  *    xmm/m xmm               | $2
  v*   V V/m                   | AVX $1 $3
  v*   V/m V                   | AVX $2 $3

: movss=F3,32,w0 movsd=F2,64,w1
  *    xmm xmm/m$2             | $10F10
  *    xmm/m$2 xmm             | $10F11
  v*   xmm m$2                 | AVX $10F10 $3
  v*   m$2 xmm                 | AVX $10F11 $3
  v*   xmm xmm xmm/            | AVX $10F10 $3
  v*   xmm/ v:xmm xmm          | AVX $10F11 $3

: addps=0F58,w0,er mulps=0F59,w0,er subps=0F5C,w0,er divps=0F5E,w0,er minps=0F5D,w0,sae maxps=0F5F,w0,sae
: addpd=660F58,w1,er mulpd=660F59,w1,er subpd=660F5C,w1,er divpd=660F5E,w1,er minpd=660F5D,w1,sae
: maxpd=660F5F,w1,sae andps=0F54,w0 andnps=0F55,w0 orps=0F56,w0 xorps=0F57,w0 andpd=660F54,w1
: andnpd=660F55,w1 orpd=660F56,w1 xorpd=660F57,w1 unpcklps=0F14,w0 unpckhps=0F15,w0 unpcklpd=660F14,w1
: unpckhpd=660F15,w1
  *    xmm xmm/m               | $1
  v*   V V V/b                 | AVX $1 $2 $3

: addss=F30F58,32,w0,er mulss=F30F59,32,w0,er subss=F30F5C,32,w0,er divss=F30F5E,32,w0,er
: minss=F30F5D,32,w0,sae maxss=F30F5F,32,w0,sae sqrtss=F30F51,32,w0,er cvtss2sd=F30F5A,32,w0,sae
: addsd=F20F58,64,w1,er mulsd=F20F59,64,w1,er subsd=F20F5C,64,w1,er divsd=F20F5E,64,w1,er
: minsd=F20F5D,64,w1,sae maxsd=F20F5F,64,w1,sae sqrtsd=F20F51,64,w1,er cvtsd2ss=F20F5A,64,w1,er
  *    xmm xmm/m$2             | $1
  v*   xmm xmm xmm/m$2         | AVX $1 $3 $4

: rsqrtss=52 rcpss=53
  *    xmm xmm/m32             | F30F$1
  v*   xmm xmm xmm/m32         | VEX F30F$1

: sqrtps=0F51,w0,er sqrtpd=660F51,w1,er cvtdq2ps=0F5B,w0,er cvtps2dq=660F5B,w0,er cvttps2dq=F30F5B,w0,sae
  *    xmm xmm/m               | $1
  v*   V V/b                   | AVX $1 $2 $3

: rsqrtps=0F52,VEX rcpps=0F53,VEX movsldup=F30F12,AVX movshdup=F30F16,AVX ptest=660F3817,VEX
  *    xmm xmm/m               | $1
  v*   V V/m                   | $2 $1 w0

: ucomiss=0F2E,32,w0 comiss=0F2F,32,w0 ucomisd=660F2E,64,w1 comisd=660F2F,64,w1
  *    xmm xmm/m$2             | $1
  v*   xmm xmm/m$2             | AVX $1 $3 sae nomask

: cmpps=0F,w0 cmppd=660F,w1
  *    xmm xmm/m ub            | $1C2
  v*   V V V/m ub              | VEX $1C2
  v*   k V V/b ub              | EVEX $1C2 $2 sae

: cmpss=F3,32,w0 cmpsd=F2,64,w1
  *    xmm xmm/m$2 ub          | $10FC2
  v*   xmm xmm xmm/m$2 ub      | VEX $10FC2
  v*   k xmm xmm/m$2 ub        | EVEX $10FC2 $3 sae

: cvtsi2ss=F3,er cvtsi2sd=F2
  *:?v  xmm ry/m               | $10F2A
  v*:?l xmm xmm r32/m          | AVX $10F2A W0 $2 nomask
  v*:?q xmm xmm r64/m          | AVX $10F2A W1 er nomask

: cvtss2si=F30F2D,32,er cvttss2si=F30F2C,32,sae cvtsd2si=F20F2D,64,er cvttsd2si=F20F2C,64,sae
  *    ry xmm/m$2              | $1
  v*   ry xmm/m$2              | AVX $1 $3 nomask

: cvtpi2ps=0F2A,xmm,mm/m cvtpi2pd=660F2A,xmm,mm/m cvtps2pi=0F2D,mm,xmm/m64 cvttps2pi=0F2C,mm,xmm/m64
: cvtpd2pi=660F2D,mm,xmm/m cvttpd2pi=660F2C,mm,xmm/m
  *    $2 $3                   | $1

: cvtps2pd=0F5A,sae cvtdq2pd=F30FE6
  *    xmm xmm/m64             | $1
  v*   V H/b                   | AVX $1 w0 $2

: cvtpd2ps=660F5A,er cvtpd2dq=F20FE6,er cvttpd2dq=660FE6,sae
  *     xmm xmm/m              | $1
  v*:?V H V/b                  | AVX $1 w1 $2

: vcvtph2ps=
  *    V H/m                   | AVX 660F3813 W0 sae

: vcvtps2ph=
  *    H/m V ub                | AVX 660F3A1D W0 sae

: shufps=0F,w0 shufpd=660F,w1
  *    xmm xmm/m ub            | $1C6
  v*   V V V/b ub              | AVX $1C6 $2

: movlps=0F12,w0 movhps=0F16,w0 movlpd=660F12,w1 movhpd=660F16,w1
  *    xmm m64                 | $1
  *    m64 xmm                 | $1 +1
  v*   xmm xmm m64             | AVX $1 $2 nomask
  v*   m64 xmm                 | AVX $1 +1 $2 x nomask

: movhlps=12 movlhps=16
  *    xmm xmm/                | 0F$1
  v*   xmm xmm xmm/            | AVX 0F$1 w0 x nomask

: movddup=
  *    xmm xmm/m64             | F20F12
  v*   xmm xmm/m64             | AVX F20F12 w1 x
  v*   V V/m                   | AVX F20F12 w1 yz

: movmskps=0F50 movmskpd=660F50 pmovmskb=660FD7
  *    r32 xmm/                | $1
  *    r64 xmm/                | $1
  v*   r32 V/                  | VEX $1
  v*   r64 V/                  | VEX $1

: movntps=0F2B,w0 movntpd=660F2B,w1 movntdq=660FE7,w0
  *    m128 xmm                | $1
  v*   mV V                    | AVX $1 $2 nomask

: haddps=F20F7C haddpd=660F7C hsubps=F20F7D hsubpd=660F7D addsubps=F20FD0 addsubpd=660FD0
  *    xmm xmm/m               | $1
  v*   V V V/m                 | VEX $1

: roundps=08 roundpd=09
  *    xmm xmm/m ub            | 660F3A$1
  v*   V V/m ub                | VEX 660F3A$1

: roundss=0A,32 roundsd=0B,64
  *    xmm xmm/m$2 ub          | 660F3A$1
  v*   xmm xmm xmm/m$2 ub      | VEX 660F3A$1

: blendps=0C blendpd=0D pblendw=0E dpps=40 dppd=41,x mpsadbw=42
  *    xmm xmm/m ub            | 660F3A$1
  v*   V V V/m ub              | VEX 660F3A$1 $2

: blendvps=14,4A blendvpd=15,4B pblendvb=10,4C
  *    xmm xmm/m xmm0          | 660F38$1
  *    xmm xmm/m               | 660F38$1
  v*   V V V/m i:V             | VEX 660F3A$2 W0

: insertps=
  *    xmm xmm/m32 ub          | 660F3A21
  v*   xmm xmm xmm/m32 ub      | AVX 660F3A21 w0 x nomask

: vpermilps=0C,04,W0 vpermilpd=0D,05,W0w1
  *    V V V/b                 | AVX 660F38$1 $3
  *    V V/b ub                | AVX 660F3A$2 $3

: vtestps=0E vtestpd=0F
  *    V V/m                   | VEX 660F38$1 W0

: vbroadcastss=18,32,W0 vbroadcastsd=19,64,W0w1,yz vpbroadcastb=78,8,W0 vpbroadcastw=79,16,W0
: vpbroadcastd=58,32,W0 vpbroadcastq=59,64,W0w1
  *    V xmm/m$2               | AVX 660F38$1 $3 $4

: vbroadcastf128=1A vbroadcasti128=5A
  *    ymm m128                | VEX 660F38$1 W0 y

: vinsertf128=18 vinserti128=38
  *    ymm ymm xmm/m ub        | VEX 660F3A$1 W0 y

: vextractf128=19 vextracti128=39
  *    xmm/m ymm ub            | VEX 660F3A$1 W0 y

: vperm2f128=06,y vperm2i128=46,y vpblendd=02
  *    V V V/m ub              | VEX 660F3A$1 W0 $2

: vpermps=16 vpermd=36
  *    V V V/b                 | AVX 660F38$1 W0 yz

: vpermq=00,36 vpermpd=01,16
  *    V V/b ub                | AVX 660F3A$1 W1 yz
  *    V V V/b                 | EVEX 660F38$2 W1 yz

: vmaskmovps=2C,W0 vmaskmovpd=2D,W0 vpmaskmovd=8C,W0 vpmaskmovq=8C,W1
  *    V V mV                  | VEX 660F38$1 $2
  *    mV v:V V                | VEX 660F38$1 +2 $2

: vgatherdps=92,W0,32,V,V vgatherdpd=92,W1,64,V,H vgatherqps=93,W0,32,H,V vgatherqpd=93,W1,64,V,V
: vpgatherdd=90,W0,32,V,V vpgatherdq=90,W1,64,V,H vpgatherqd=91,W0,32,H,V vpgatherqq=91,W1,64,V,V
  *    $4 m$3[$5] $4           | VEX 660F38$1 $2
  *    $4 m$3[$5]              | EVEX 660F38$1 $2 masked

: vzeroupper=x vzeroall=y
  *                            | VEX 0F77 $1

: vldmxcsr=2 vstmxcsr=3
  *    m32                     | VEX 0FAE /$1 x

: {_fused("p", "maddsub=6 msubadd=7 madd=8 msub=A nmadd=C nmsub=E")}
  *    V V V/b                 | AVX 660F38$1 $2 er

: {_fused("s", "madd=9 msub=B nmadd=D nmsub=F")}
  *    xmm xmm xmm/m$3         | AVX 660F38$1 $2 er

: vfmaddsubps=5C vfmaddsubpd=5D vfmsubaddps=5E vfmsubaddpd=5F vfmaddps=68 vfmaddpd=69 vfmsubps=6C vfmsubpd=6D
: vfnmaddps=78 vfnmaddpd=79 vfnmsubps=7C vfnmsubpd=7D
  *    V V i:V V/m             | VEX 660F3A$1 W1
  *    V V V/m i:V             | VEX 660F3A$1 W0

: vfmaddss=6A,32 vfmaddsd=6B,64 vfmsubss=6E,32 vfmsubsd=6F,64 vfnmaddss=7A,32 vfnmaddsd=7B,64 vfnmsubss=7E,32
: vfnmsubsd=7F,64
  *    xmm xmm i:xmm xmm/m$2   | VEX 660F3A$1 W1
  *    xmm xmm xmm/m$2 i:xmm   | VEX 660F3A$1 W0
"""

INTEGER = """
: movdqa=66 movdqu=F3
  *    xmm xmm/m               | $10F6F
  *    xmm/m xmm               | $10F7F
  v*   V V/m                   | VEX $10F6F
  v*   V/m V                   | VEX $10F7F

: movq=
  *    xmm xmm/m64             | F30F7E
  *    xmm/m64 xmm             | 660FD6
  *    xmm r64/m               | 660F6E W1
  *    r64/m xmm               | 660F7E W1
  *    mm mm/m                 | 0F6F
  *    mm/m mm                 | 0F7F
  *    mm r64/m                | 0F6E W1
  *    r64/m mm                | 0F7E W1
  v*   xmm xmm/m64             | AVX F30F7E w1 x nomask
  v*   xmm/m64 xmm             | AVX 660FD6 w1 x nomask
  v*   xmm r64/m               | AVX 660F6E W1 x nomask
  v*   r64/m xmm               | AVX 660F7E W1 x nomask

: movd=
  *    xmm r32/m               | 660F6E W0
  *    r32/m xmm               | 660F7E W0
  *    xmm r64/                | 660F6E W1
  *    r64/ xmm                | 660F7E W1
  *    mm r32/m                | 0F6E W0
  *    r32/m mm                | 0F7E W0
  *    mm r64/                 | 0F6E W1
  *    r64/ mm                 | 0F7E W1
  v*   xmm r32/m               | AVX 660F6E W0 x nomask
  v*   r32/m xmm               | AVX 660F7E W0 x nomask
  v*   xmm r64/                | VEX 660F6E W1 x
  v*   r64/ xmm                | VEX 660F7E W1 x

: movq2dq=
  *    xmm mm/                 | F30FD6

: movdq2q=
  *    mm xmm/                 | F20FD6

: lddqu=F20FF0,VEX movntdqa=660F382A,AVX
  *    xmm m128                | $1
  v*   V mV                    | $2 $1 w0 nomask

: maskmovdqu=
  *    xmm xmm/                | 660FF7
  v*   xmm xmm/                | VEX 660FF7 x

: paddb=FC,m paddw=FD,m paddd=FE,b,w0 paddq=D4,b,w1 psubb=F8,m psubw=F9,m psubd=FA,b,w0 psubq=FB,b,w1
: paddsb=EC,m paddsw=ED,m paddusb=DC,m paddusw=DD,m psubsb=E8,m psubsw=E9,m psubusb=D8,m psubusw=D9,m
: pmullw=D5,m pmulhw=E5,m pmulhuw=E4,m pmuludq=F4,b,w1 pmaddwd=F5,m pavgb=E0,m pavgw=E3,m
: pminub=DA,m pmaxub=DE,m pminsw=EA,m pmaxsw=EE,m psadbw=F6,m,nomask packsswb=63,m packuswb=67,m
: packssdw=6B,b,w0 punpckhbw=68,m punpckhwd=69,m punpckhdq=6A,b,w0 pshufb=3800,m pmaddubsw=3804,m
: pmulhrsw=380B,m
  *    xmm xmm/m               | 660F$1
  *    mm mm/m                 | 0F$1
  v*   V V V/$2                | AVX 660F$1 $3

: punpcklbw=60,m punpcklwd=61,m punpckldq=62,b,w0
  *    xmm xmm/m               | 660F$1
  *    mm mm/m32               | 0F$1
  v*   V V V/$2                | AVX 660F$1 $3

: punpcklqdq=6C,b,w1 punpckhqdq=6D,b,w1 pmuldq=3828,b,w1 packusdw=382B,b,w0 pminsb=3838,m pminsd=3839,b,w0
: pminuw=383A,m pminud=383B,b,w0 pmaxsb=383C,m pmaxsd=383D,b,w0 pmaxuw=383E,m pmaxud=383F,b,w0
: pmulld=3840,b,w0 aesenc=38DC,m,nomask aesenclast=38DD,m,nomask aesdec=38DE,m,nomask aesdeclast=38DF,m,nomask
: gf2p8mulb=38CF,m,W0
  *    xmm xmm/m               | 660F$1
  v*   V V V/$2                | AVX 660F$1 $3

: pand=DB pandn=DF por=EB pxor=EF phaddw=3801 phaddd=3802 phaddsw=3803 phsubw=3805 phsubd=3806 phsubsw=3807
: psignb=3808 psignw=3809 psignd=380A
  *    xmm xmm/m               | 660F$1
  *    mm mm/m                 | 0F$1
  v*   V V V/m                 | VEX 660F$1

: pcmpeqb=74,m pcmpeqw=75,m pcmpeqd=76,b,w0 pcmpeqq=3829,b,w1
: pcmpgtb=64,m pcmpgtw=65,m pcmpgtd=66,b,w0 pcmpgtq=3837,b,w1
  *    xmm xmm/m               | 660F$1
  v*   V V V/m                 | VEX 660F$1
  v*   k V V/$2                | EVEX 660F$1 $3

: pcmpeqb=74 pcmpeqw=75 pcmpeqd=76 pcmpgtb=64 pcmpgtw=65 pcmpgtd=66
  *    mm mm/m                 | 0F$1

: pabsb=1C,m pabsw=1D,m pabsd=1E,b,w0
  *    xmm xmm/m               | 660F38$1
  *    mm mm/m                 | 0F38$1
  v*   V V/$2                  | AVX 660F38$1 $3

: psrlw=D1,71,2,m psrld=D2,72,2,b,w0 psrlq=D3,73,2,b,w1 psraw=E1,71,4,m psrad=E2,72,4,b,w0
: psllw=F1,71,6,m pslld=F2,72,6,b,w0 psllq=F3,73,6,b,w1
  *    xmm/ ub                 | 660F$2 /$3
  *    xmm xmm/m               | 660F$1
  *    mm/ ub                  | 0F$2 /$3
  *    mm mm/m                 | 0F$1
  v*   V V/ ub                 | VEX 660F$2 /$3
  v*   V V/$4 ub               | EVEX 660F$2 /$3 $5
  v*   V V xmm/m               | AVX 660F$1 $5

: psrldq=3 pslldq=7
  *    xmm/ ub                 | 660F73 /$1
  v*   V V/ ub                 | VEX 660F73 /$1
  v*   V V/m ub                | EVEX 660F73 /$1 nomask

: vpsrlvd=45,W0 vpsrlvq=45,W1 vpsravd=46,W0 vpsllvd=47,W0 vpsllvq=47,W1
  *    V V V/b                 | AVX 660F38$1 $2

: pshufd=66,b,w0 pshufhw=F3,m pshuflw=F2,m
  *    xmm xmm/m ub            | $10F70
  v*   V V/$2 ub               | AVX $10F70 $3

: pshufw=0F70,mm,mm/m,ub palignr=0F3A0F,mm,mm/m,ub pextrw=0FC5,r32,mm/,ub pinsrw=0FC4,mm,r32/m16,ub
: pmovmskb=0FD7,r32,mm/ movntq=0FE7,m64,mm maskmovq=0FF7,mm,mm/
  *    $2 $3 $4                | $1

: palignr=0F,m pclmulqdq=44,m,nomask gf2p8affineqb=CE,b,,W1 gf2p8affineinvqb=CF,b,,W1
  *    xmm xmm/m ub            | 660F3A$1
  v*   V V V/$2 ub             | AVX 660F3A$1 $3 $4

: pmovsxbw=20,64,H pmovsxbd=21,32,Q pmovsxbq=22,16,O pmovsxwd=23,64,H pmovsxwq=24,32,Q
: pmovzxbw=30,64,H pmovzxbd=31,32,Q pmovzxbq=32,16,O pmovzxwd=33,64,H pmovzxwq=34,32,Q
: pmovsxdq=25,64,H,w0 pmovzxdq=35,64,H,w0
  *    xmm xmm/m$2             | 660F38$1
  v*   V $3/m                  | AVX 660F38$1 $4

: pinsrb=3A20,r32/m8 pinsrw=C4,r32/m16 pinsrd=3A22,r32/m,W0 pinsrq=3A22,r64/m,W1
  *    xmm $2 ub               | 660F$1 $3
  v*   xmm xmm $2 ub           | AVX 660F$1 $3 x nomask

: pextrw=
  *    r32 xmm/ ub             | 660FC5
  v*   r32 xmm/ ub             | AVX 660FC5 x nomask

: pextrb=14,r32/m8 pextrw=15,r32/m16 pextrd=16,r32/m,W0 pextrq=16,r64/m,W1 extractps=17,r32/m
  *    $2 xmm ub               | 660F3A$1 $3
  v*   $2 xmm ub               | AVX 660F3A$1 $3 x nomask

: pcmpestrm=60 pcmpestri=61 pcmpistrm=62 pcmpistri=63 aeskeygenassist=DF
  *    xmm xmm/m ub            | 660F3A$1
  v*   xmm xmm/m ub            | VEX 660F3A$1 x

: phminposuw=41 aesimc=DB
  *    xmm xmm/m               | 660F38$1
  v*   xmm xmm/m               | VEX 660F38$1 x

: sha1nexte=C8 sha1msg1=C9 sha1msg2=CA sha256msg1=CC sha256msg2=CD
  *    xmm xmm/m               | 0F38$1

: sha1rnds4=
  *    xmm xmm/m ub            | 0F3ACC

: sha256rnds2=
  *    xmm xmm/m xmm0          | 0F38CB
  *    xmm xmm/m               | 0F38CB
"""
