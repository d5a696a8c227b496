"""The instructions that only AVX-512 has, and its mask registers. `forms.py` explains the notation."""


def _for_each_mask_width(stems: str) -> str:
    widths = (("b", "66", 0), ("w", "", 0), ("d", "66", 1), ("q", "", 1))
    members = (member.split("=") for member in stems.split())
    return " ".join(
        f"{stem}{width}={prefix}0F{opcode},W{w}" for stem, opcode in members for width, prefix, w in widths
    )


AVX512 = f"""
: {_for_each_mask_width("kand=41 kandn=42 kor=45 kxnor=46 kxor=47 kadd=4A")}
: kunpckbw=660F4B,W0 kunpckwd=0F4B,W0 kunpckdq=0F4B,W1
  *    k k k/                  | VEX $1 $2 y

: {_for_each_mask_width("knot=44 kortest=98 ktest=99")}
  *    k k/                    | VEX $1 $2 x

: kmovb=8,66,W0,66,32,W0 kmovw=16,,W0,,32,W0 kmovd=32,66,W1,F2,32,W0 kmovq=64,,W1,F2,64,W1
  *    k k/m$1                 | VEX $20F90 $3 x
  *    m$1 k                   | VEX $20F91 $3 x
  *    k r$5/                  | VEX $40F92 $6 x
  *    r$5 k/                  | VEX $40F93 $6 x

: kshiftrb=30,W0 kshiftrw=30,W1 kshiftrd=31,W0 kshiftrq=31,W1 kshiftlb=32,W0 kshiftlw=32,W1 kshiftld=33,W0
: kshiftlq=33,W1
  *    k k/ ub                 | VEX 660F3A$1 $2 x

: vmovdqa32=66,W0 vmovdqa64=66,W1 vmovdqu32=F3,W0 vmovdqu64=F3,W1 vmovdqu8=F2,W0 vmovdqu16=F2,W1
  *    V V/m                   | EVEX $10F6F $2
  *    V/m V                   | EVEX $10F7F $2

: vpandd=DB,W0 vpandq=DB,W1 vpandnd=DF,W0 vpandnq=DF,W1 vpord=EB,W0 vporq=EB,W1 vpxord=EF,W0 vpxorq=EF,W1
: vpminsq=3839,W1 vpminuq=383B,W1 vpmaxsq=383D,W1 vpmaxuq=383F,W1 vpmullq=3840,W1 vpsravq=3846,W1
: vprorvd=3814,W0 vprorvq=3814,W1 vprolvd=3815,W0 vprolvq=3815,W1 vpblendmd=3864,W0 vpblendmq=3864,W1
: vblendmps=3865,W0 vblendmpd=3865,W1 vpermi2d=3876,W0 vpermi2q=3876,W1 vpermi2ps=3877,W0 vpermi2pd=3877,W1
: vpermt2d=387E,W0 vpermt2q=387E,W1 vpermt2ps=387F,W0 vpermt2pd=387F,W1 vpmultishiftqb=3883,W1
: vpshldvd=3871,W0 vpshldvq=3871,W1 vpshrdvd=3873,W0 vpshrdvq=3873,W1
  *    V V V/b                 | EVEX 660F$1 $2

: vpdpbusd=50,W0 vpdpbusds=51,W0 vpdpwssd=52,W0 vpdpwssds=53,W0 vpmadd52luq=B4,W1 vpmadd52huq=B5,W1
  *    V V V/b                 | EVEX 660F38$1 $2
  *    V V V/m                 | VEX 660F38$1 $2 explicit

: vpsrlvw=10,W1 vpsravw=11,W1 vpsllvw=12,W1 vpblendmb=66,W0 vpblendmw=66,W1 vpermb=8D,W0 vpermw=8D,W1
: vpermi2b=75,W0 vpermi2w=75,W1 vpermt2b=7D,W0 vpermt2w=7D,W1 vpshldvw=70,W1 vpshrdvw=72,W1
  *    V V V/m                 | EVEX 660F38$1 $2

: vscalefps=W0 vscalefpd=W1
  *    V V V/b                 | EVEX 660F382C $1 er

: valignd=03,b,W0 valignq=03,b,W1 vpternlogd=25,b,W0 vpternlogq=25,b,W1 vshuff32x4=23,b,W0,yz
: vshuff64x2=23,b,W1,yz vshufi32x4=43,b,W0,yz vshufi64x2=43,b,W1,yz vrangeps=50,b,W0,sae vrangepd=50,b,W1,sae
: vfixupimmps=54,b,W0,sae vfixupimmpd=54,b,W1,sae vdbpsadbw=42,m,W0 vpshldw=70,m,W1 vpshldd=71,b,W0
: vpshldq=71,b,W1 vpshrdw=72,m,W1 vpshrdd=73,b,W0 vpshrdq=73,b,W1
  *    V V V/$2 ub             | EVEX 660F3A$1 $3 $4

: vpcmpb=3F,m,W0 vpcmpw=3F,m,W1 vpcmpub=3E,m,W0 vpcmpuw=3E,m,W1 vpcmpd=1F,b,W0 vpcmpq=1F,b,W1 vpcmpud=1E,b,W0
: vpcmpuq=1E,b,W1
  *    k V V/$2 ub             | EVEX 660F3A$1 $3

: vptestmb=66,26,m,W0 vptestmw=66,26,m,W1 vptestmd=66,27,b,W0 vptestmq=66,27,b,W1 vptestnmb=F3,26,m,W0
: vptestnmw=F3,26,m,W1 vptestnmd=F3,27,b,W0 vptestnmq=F3,27,b,W1 vpshufbitqmb=66,8F,m,W0
  *    k V V/$3                | EVEX $10F38$2 $4

: vprord=0,W0 vprorq=0,W1 vprold=1,W0 vprolq=1,W1 vpsraq=4,W1
  *    V V/b ub                | EVEX 660F72 /$1 $2

: vpsraq=
  *    V V xmm/m               | EVEX 660FE2 W1

: vpabsq=660F381F,W1 vplzcntd=660F3844,W0 vplzcntq=660F3844,W1 vpconflictd=660F38C4,W0
: vpconflictq=660F38C4,W1 vpopcntd=660F3855,W0 vpopcntq=660F3855,W1 vrcp14ps=660F384C,W0
: vrcp14pd=660F384C,W1 vrsqrt14ps=660F384E,W0 vrsqrt14pd=660F384E,W1 vgetexpps=660F3842,W0,sae
: vgetexppd=660F3842,W1,sae vcvtudq2ps=F20F7A,W0,er vcvtps2udq=0F79,W0,er vcvttps2udq=0F78,W0,sae
: vcvtqq2pd=F30FE6,W1,er vcvtuqq2pd=F30F7A,W1,er vcvtpd2qq=660F7B,W1,er vcvttpd2qq=660F7A,W1,sae
: vcvtpd2uqq=660F79,W1,er vcvttpd2uqq=660F78,W1,sae
  *    V V/b                   | EVEX $1 $2 $3

: vpopcntb=W0 vpopcntw=W1
  *    V V/m                   | EVEX 660F3854 $1

: vcvtudq2pd=F30F7A vcvtps2qq=660F7B,er vcvttps2qq=660F7A,sae vcvtps2uqq=660F79,er vcvttps2uqq=660F78,sae
  *    V H/b                   | EVEX $1 W0 $2

: vcvtpd2udq=0F79,W1,er vcvttpd2udq=0F78,W1,sae vcvtqq2ps=0F5B,W1,er vcvtuqq2ps=F20F7A,W1,er
: vcvtneps2bf16=F30F3872,W0
  *:?V H V/b                   | EVEX $1 $2 $3

: vcvtne2ps2bf16=F20F3872 vdpbf16ps=F30F3852
  *    V V V/b                 | EVEX $1 W0

: vcvtusi2ss=F3,er vcvtusi2sd=F2
  *:?l xmm xmm r32/m           | EVEX $10F7B W0 $2 nomask
  *:?q xmm xmm r64/m           | EVEX $10F7B W1 er nomask

: vcvtss2usi=F30F79,32,er vcvttss2usi=F30F78,32,sae vcvtsd2usi=F20F79,64,er vcvttsd2usi=F20F78,64,sae
  *    ry xmm/m$2              | EVEX $1 $3 nomask

: vrndscaleps=08,W0 vrndscalepd=09,W1 vgetmantps=26,W0 vgetmantpd=26,W1 vreduceps=56,W0 vreducepd=56,W1
  *    V V/b ub                | EVEX 660F3A$1 $2 sae

: vrndscaless=0A,32,W0 vrndscalesd=0B,64,W1 vgetmantss=27,32,W0 vgetmantsd=27,64,W1 vrangess=51,32,W0
: vrangesd=51,64,W1 vfixupimmss=55,32,W0 vfixupimmsd=55,64,W1 vreducess=57,32,W0 vreducesd=57,64,W1
  *    xmm xmm xmm/m$2 ub      | EVEX 660F3A$1 $3 sae

: vscalefss=2D,32,W0,er vscalefsd=2D,64,W1,er vgetexpss=43,32,W0,sae vgetexpsd=43,64,W1,sae vrcp14ss=4D,32,W0
: vrcp14sd=4D,64,W1 vrsqrt14ss=4F,32,W0 vrsqrt14sd=4F,64,W1
  *    xmm xmm xmm/m$2         | EVEX 660F38$1 $3 $4

: vfpclassps=W0 vfpclasspd=W1
  *:?Z k V/b ub                | EVEX 660F3A66 $1

: vfpclassss=32,W0 vfpclasssd=64,W1
  *    k xmm/m$1 ub            | EVEX 660F3A67 $2

: vpmovwb=30,H vpmovdb=31,Q vpmovqb=32,O vpmovdw=33,H vpmovqw=34,Q vpmovqd=35,H vpmovswb=20,H vpmovsdb=21,Q
: vpmovsqb=22,O vpmovsdw=23,H vpmovsqw=24,Q vpmovsqd=25,H vpmovuswb=10,H vpmovusdb=11,Q vpmovusqb=12,O
: vpmovusdw=13,H vpmovusqw=14,Q vpmovusqd=15,H
  *    $2/m V                  | EVEX F30F38$1 W0

: vpmovm2b=28,W0 vpmovm2w=28,W1 vpmovm2d=38,W0 vpmovm2q=38,W1 vpbroadcastmb2q=2A,W1 vpbroadcastmw2d=3A,W0
  *    V k/                    | EVEX F30F38$1 $2 nomask

: vpmovb2m=29,W0 vpmovw2m=29,W1 vpmovd2m=39,W0 vpmovq2m=39,W1
  *    k V/                    | EVEX F30F38$1 $2 nomask

: vpbroadcastb=7A,r32/,W0 vpbroadcastw=7B,r32/,W0 vpbroadcastd=7C,r32/,W0 vpbroadcastq=7C,r64/,W1
: vbroadcastf32x2=19,xmm/m64,W0,yz vbroadcasti32x2=59,xmm/m64,W0 vbroadcastf32x4=1A,m128,W0,yz
: vbroadcastf64x2=1A,m128,W1,yz vbroadcasti32x4=5A,m128,W0,yz vbroadcasti64x2=5A,m128,W1,yz
: vbroadcastf32x8=1B,m256,W0,z vbroadcastf64x4=1B,m256,W1,z vbroadcasti32x8=5B,m256,W0,z
: vbroadcasti64x4=5B,m256,W1,z
  *    V $2                    | EVEX 660F38$1 $3 $4

: vinsertf32x4=18,xmm,W0,yz vinsertf64x2=18,xmm,W1,yz vinserti32x4=38,xmm,W0,yz vinserti64x2=38,xmm,W1,yz
: vinsertf32x8=1A,ymm,W0,z vinsertf64x4=1A,ymm,W1,z vinserti32x8=3A,ymm,W0,z vinserti64x4=3A,ymm,W1,z
  *    V V $2/m ub             | EVEX 660F3A$1 $3 $4

: vextractf32x4=19,xmm,W0,yz vextractf64x2=19,xmm,W1,yz vextracti32x4=39,xmm,W0,yz vextracti64x2=39,xmm,W1,yz
: vextractf32x8=1B,ymm,W0,z vextractf64x4=1B,ymm,W1,z vextracti32x8=3B,ymm,W0,z vextracti64x4=3B,ymm,W1,z
  *    $2/m V ub               | EVEX 660F3A$1 $3 $4

: vexpandps=88,W0,4 vexpandpd=88,W1,8 vpexpandd=89,W0,4 vpexpandq=89,W1,8 vpexpandb=62,W0,1 vpexpandw=62,W1,2
  *    V V/m                   | EVEX 660F38$1 $2 N$3

: vcompressps=8A,W0,4 vcompresspd=8A,W1,8 vpcompressd=8B,W0,4 vpcompressq=8B,W1,8 vpcompressb=63,W0,1
: vpcompressw=63,W1,2
  *    V/m V                   | EVEX 660F38$1 $2 N$3

: vscatterdps=A2,W0,32,V,V vscatterdpd=A2,W1,64,V,H vscatterqps=A3,W0,32,H,V vscatterqpd=A3,W1,64,V,V
: vpscatterdd=A0,W0,32,V,V vpscatterdq=A0,W1,64,V,H vpscatterqd=A1,W0,32,H,V vpscatterqq=A1,W1,64,V,V
  *    m$3[$5] $4              | EVEX 660F38$1 $2 masked
"""
