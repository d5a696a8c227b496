"""The Advanced SIMD (NEON) instructions. `forms.py` explains the notation.

Where a member's first argument is 0 or 2, it is the U bit, which mostly tells signed from unsigned.
"""

VECTOR = """
: mov=
  *  V.d V.nm                   | 0EA01C /b
  *  V.d V.nm                   | 0EA01C /hsd %none alias

: and=0E2 bic=0E6 orr=0EA orn=0EE eor=2E2 bsl=2E6 bit=2EA bif=2EE
  *  V.d V.n V.m                | $1 1C@8 /b

: shadd=0,00,bhs uhadd=2,00,bhs sqadd=0,01,bhsdBHSD uqadd=2,01,bhsdBHSD srhadd=0,02,bhs urhadd=2,02,bhs
: shsub=0,04,bhs uhsub=2,04,bhs sqsub=0,05,bhsdBHSD uqsub=2,05,bhsdBHSD cmgt=0,06,bhsdD cmhi=2,06,bhsdD
: cmge=0,07,bhsdD cmhs=2,07,bhsdD sshl=0,08,bhsdD ushl=2,08,bhsdD sqshl=0,09,bhsdBHSD uqshl=2,09,bhsdBHSD
: srshl=0,0A,bhsdD urshl=2,0A,bhsdD sqrshl=0,0B,bhsdBHSD uqrshl=2,0B,bhsdBHSD smax=0,0C,bhs umax=2,0C,bhs
: smin=0,0D,bhs umin=2,0D,bhs sabd=0,0E,bhs uabd=2,0E,bhs saba=0,0F,bhs uaba=2,0F,bhs add=0,10,bhsdD
: sub=2,10,bhsdD cmtst=0,11,bhsdD cmeq=2,11,bhsdD mla=0,12,bhs mls=2,12,bhs mul=0,13,bhs pmul=2,13,b
: smaxp=0,14,bhs umaxp=2,14,bhs sminp=0,15,bhs uminp=2,15,bhs sqdmulh=0,16,hsHS sqrdmulh=2,16,hsHS
: addp=0,17,bhsd
  *  V.d V.n V.m                | 0E2004 $1 $2@11 /$3

: cmlt=0,06 cmlo=2,06 cmle=0,07 cmls=2,07
  *  V.d V.m V.n                | 0E2004 $1 $2@11 /bhsdD alias

: fmaxnm=0E2,18 fmla=0E2,19 fadd=0E2,1A fmulx=0E2,1B,SD fcmeq=0E2,1C,SD fmax=0E2,1E frecps=0E2,1F,SD
: fminnm=0EA,18 fmls=0EA,19 fsub=0EA,1A fmin=0EA,1E frsqrts=0EA,1F,SD fmaxnmp=2E2,18 faddp=2E2,1A fmul=2E2,1B
: fcmge=2E2,1C,SD facge=2E2,1D,SD fmaxp=2E2,1E fdiv=2E2,1F fminnmp=2EA,18 fabd=2EA,1A,SD fcmgt=2EA,1C,SD
: facgt=2EA,1D,SD fminp=2EA,1E
  *  V.d V.n V.m                | $1 1@10 $2@11 /sd$3 %fp

: fcmle=2E2,1C fcmlt=2EA,1C facle=2E2,1D faclt=2EA,1D
  *  V.d V.m V.n                | $1 1@10 $2@11 /sdSD %fp alias

: rev64=0,0,bhs rev32=2,0,bh rev16=0,1,b suqadd=0,3,bhsdBHSD usqadd=2,3,bhsdBHSD cls=0,4,bhs clz=2,4,bhs
: cnt=0,5,b mvn=2,5,b not=2,5,b,alias rbit=204,5,b sqabs=0,7,bhsdBHSD sqneg=2,7,bhsdBHSD abs=0,B,bhsdD
: neg=2,B,bhsdD
  *  V.d V.n                    | 0E2008 $1 $2@12 /$3 $4

: saddlp=0,2 uaddlp=2,2 sadalp=0,6 uadalp=2,6
  *  P.d V.n                    | 0E2008 $1 $2@12 /bhs

: cmgt=0,8 cmge=2,8 cmeq=0,9 cmle=2,9 cmlt=0,A
  *  V.d V.n #0                 | 0E2008 $1 $2@12 /bhsdD

: fcmgt=0,C fcmge=2,C fcmeq=0,D fcmle=2,D fcmlt=0,E
  *  V.d V.n 0.0                | 0EA008 $1 $2@12 /sdSD %fp

: frintn=0E2,18,sd frintm=0E2,19,sd fcvtns=0E2,1A,sdSD fcvtms=0E2,1B,sdSD fcvtas=0E2,1C,sdSD scvtf=0E2,1D,sdSD
: fabs=0EA,0F,sd frintp=0EA,18,sd frintz=0EA,19,sd fcvtps=0EA,1A,sdSD fcvtzs=0EA,1B,sdSD urecpe=0EA,1C,s
: frecpe=0EA,1D,sdSD frecpx=0EA,1F,SD frinta=2E2,18,sd frintx=2E2,19,sd fcvtnu=2E2,1A,sdSD fcvtmu=2E2,1B,sdSD
: fcvtau=2E2,1C,sdSD ucvtf=2E2,1D,sdSD fneg=2EA,0F,sd frinti=2EA,19,sd fcvtpu=2EA,1A,sdSD fcvtzu=2EA,1B,sdSD
: ursqrte=2EA,1C,s frsqrte=2EA,1D,sdSD fsqrt=2EA,1F,sd
  *  V.d V.n                    | $1 2@10 $2@12 /$3 %fp

: xtn=0,12,bhs sqxtun=2,12,bhs,BHS sqxtn=0,14,bhs,BHS uqxtn=2,14,bhs,BHS fcvtn=0,16,hs,,%narrow
: fcvtxn=2,16,s,S,%narrow
  *  V.d L.n                    | 0E2008 $1 $2@12 /$3$4 $5 low
  *2 V.d L.n                    | 0E2008 $1 $2@12 /$3 $5 high

: fcvtl=
  *  L.d V.n                    | 0E2178 /hs %narrow low
  *2 L.d V.n                    | 0E2178 /hs %narrow high

: shll=
  *  L.d V.n element            | 2E2138 /bhs low
  *2 L.d V.n element            | 2E2138 /bhs high

: saddlv=0,03,G uaddlv=2,03,G smaxv=0,0A,E umaxv=2,0A,E sminv=0,1A,E uminv=2,1A,E addv=0,1B,E
  *  $3.d V.n                   | 0E3008 $1 $2@12 /bht

: fmaxnmv=6E30C8 fmaxv=6E30F8 fminnmv=6EB0C8 fminv=6EB0F8
  *  s.d 4s.n                   | $1

: faddp=7E30D8 fmaxnmp=7E30C8 fmaxp=7E30F8 fminnmp=7EB0C8 fminp=7EB0F8
  *  s.d 2s.n                   | $1
  *  d.d 2d.n                   | $1 004

: addp=d,2d,5EF1B8 aese=16b,16b,4E2848 aesd=16b,16b,4E2858 aesmc=16b,16b,4E2868 aesimc=16b,16b,4E2878
: sha1h=s,s,5E2808 sha1su1=4s,4s,5E2818 sha256su0=4s,4s,5E2828 sha512su0=2d,2d,CEC08
  *  $1.d $2.n                  | $3

: sha1c=q,s,4s,5E sha1p=q,s,4s,5E001 sha1m=q,s,4s,5E002 sha1su0=4s,4s,4s,5E003 sha256h=q,q,4s,5E004
: sha256h2=q,q,4s,5E005 sha256su1=4s,4s,4s,5E006 pmull=1q,1d,1d,0EE0E pmull2=1q,2d,2d,4EE0E
: sdot=2s,8b,8b,0E8094 sdot=4s,16b,16b,4E8094 udot=2s,8b,8b,2E8094 udot=4s,16b,16b,6E8094
: usdot=2s,8b,8b,0E809C usdot=4s,16b,16b,4E809C smmla=4s,16b,16b,4E80A4 ummla=4s,16b,16b,6E80A4
: usmmla=4s,16b,16b,4E80AC sha512h=q,q,2d,CE608 sha512h2=q,q,2d,CE6084 sha512su1=2d,2d,2d,CE6088
: rax1=2d,2d,2d,CE608C
  *  $1.d $2.n $3.m             | $4

: sdot=0F80E udot=2F80E usdot=0F80F sudot=0F00F
  *  2s.d 8b.n 4b[hlm].m        | $1
  *  4s.d 16b.n 4b[hlm].m       | $1 4

: eor3=CE bcax=CE2
  *  16b.d 16b.n 16b.m 16b.a    | $1

: xar=
  *  2d.d 2d.n 2d.m u6@10       | CE8

: sqrdmlah=10 sqrdmlsh=11
  *  V.d V.n V.m                | 2E0004 $1@11 /hsHS

: saddl=0,0,bhs uaddl=2,0,bhs ssubl=0,2,bhs usubl=2,2,bhs sabal=0,5,bhs uabal=2,5,bhs sabdl=0,7,bhs
: uabdl=2,7,bhs smlal=0,8,bhs umlal=2,8,bhs sqdmlal=0,9,hs,HS smlsl=0,A,bhs umlsl=2,A,bhs sqdmlsl=0,B,hs,HS
: smull=0,C,bhs umull=2,C,bhs sqdmull=0,D,hs,HS pmull=0,E,b
  *  L.d V.n V.m                | 0E2 $1 $2@12 /$3$4 low
  *2 L.d V.n V.m                | 0E2 $1 $2@12 /$3 high

: saddw=0,1,L,V uaddw=2,1,L,V ssubw=0,3,L,V usubw=2,3,L,V addhn=0,4,V,L raddhn=2,4,V,L subhn=0,6,V,L
: rsubhn=2,6,V,L
  *  $3.d L.n $4.m              | 0E2 $1 $2@12 /bhs low
  *2 $3.d L.n $4.m              | 0E2 $1 $2@12 /bhs high

: mla=2,0,hs mls=2,4,hs mul=0,8,hs sqdmulh=0,C,hsHS sqrdmulh=0,D,hsHS fmla=0,1,sdSD fmls=0,5,sdSD
: fmul=0,9,sdSD fmulx=2,9,sdSD sqrdmlah=2,D,hsHS sqrdmlsh=2,F,hsHS
  *  V.d V.n E[hlm].m           | 0F $1 $2@12 /$3

: smlal=0,2 umlal=2,2 sqdmlal=0,3,HS smlsl=0,6 umlsl=2,6 sqdmlsl=0,7,HS smull=0,A umull=2,A sqdmull=0,B,HS
  *  L.d V.n E[hlm].m           | 0F $1 $2@12 /hs$3 low
  *2 L.d V.n E[hlm].m           | 0F $1 $2@12 /hs high

: sshr=0,00,bhsdD ushr=2,00,bhsdD ssra=0,02,bhsdD usra=2,02,bhsdD srshr=0,04,bhsdD urshr=2,04,bhsdD
: srsra=0,06,bhsdD ursra=2,06,bhsdD sri=2,08,bhsdD scvtf=0,1C,sdSD ucvtf=2,1C,sdSD fcvtzs=0,1F,sdSD
: fcvtzu=2,1F,sdSD
  *  V.d V.n right              | 0F0004 $1 $2@11 /$3 %immh

: shl=0,0A,D sli=2,0A,D sqshlu=2,0C,BHSD sqshl=0,0E,BHSD uqshl=2,0E,BHSD
  *  V.d V.n left               | 0F0004 $1 $2@11 /bhsd$3 %immh

: shrn=0,10 sqshrun=2,10,BHS rshrn=0,11 sqrshrun=2,11,BHS sqshrn=0,12,BHS uqshrn=2,12,BHS sqrshrn=0,13,BHS
: uqrshrn=2,13,BHS
  *  V.d L.n right              | 0F0004 $1 $2@11 /bhs$3 %immh low
  *2 V.d L.n right              | 0F0004 $1 $2@11 /bhs %immh high

: sshll=0,left ushll=2,left sxtl=0,,alias uxtl=2,,alias
  *  L.d V.n $2                 | 0F00A4 $1 /bhs %immh low $3
  *2 L.d V.n $2                 | 0F00A4 $1 /bhs %immh high $3

: uzp1=1 trn1=2 zip1=3 uzp2=5 trn2=6 zip2=7
  *  V.d V.n V.m                | 0E0008 $1@12 /bhsd

: ext=
  *  V.d V.n V.m u3@11          | 2E /b low
  *  V.d V.n V.m u4@11          | 2E /b high

: tbl=0 tbx=1
  *  V.d {1}16b.n V.m           | 0E $1@12 /b
  *  V.d {2}16b.n V.m           | 0E002 $1@12 /b
  *  V.d {3}16b.n V.m           | 0E004 $1@12 /b
  *  V.d {4}16b.n V.m           | 0E006 $1@12 /b

: mov= ins=alias
  *  E[imm5].d w.n              | 4E001C /bhs %imm5 each $1
  *  E[imm5].d x.n              | 4E001C /d %imm5 each $1
  *  E[imm5].d E[imm4].n        | 6E0004 /bhsd %imm5 each $1

: mov=w,0E003C,s mov=x,4E003C,d umov=w,0E003C,bh umov=w,0E003C,s,alias umov=x,4E003C,d,alias smov=w,0E002C,bh
: smov=x,4E002C,bhs mov=E,5E0004,bhsd dup=E,5E0004,bhsd,alias
  *  $1.d E[imm5].n             | $2 /$3 %imm5 each $4

: dup=
  *  V.d E[imm5].n              | 0E0004 /bhsd %imm5
  *  V.d w.n                    | 0E000C /bhs %imm5
  *  V.d x.n                    | 0E000C /d %imm5

: movi=0F0004 mvni=2F0004 orr=0F0014 bic=2F0014
  *  V.d byte lsl8?             | $1 /hs %cmode

: movi=0F mvni=2F
  *  V.d byte msl               | $1 C4@8 /s %none

: movi=
  *  V.d byte lsl8?             | 0F00E4 /b
  *  d.d bytes                  | 2F00E4
  *  2d.d bytes                 | 6F00E4

: fmov=
  *  V.d floats                 | 0F00F4 /s %none
  *  2d.d floats                | 6F00F4

: st1=0C,1,7,o st1=0C,2,A,o st1=0C,3,6,o st1=0C,4,2,o st2=0C,2,8 st3=0C,3,4 st4=0C,4,0
: ld1=0C4,1,7,o ld1=0C4,2,A,o ld1=0C4,3,6,o ld1=0C4,4,2,o ld2=0C4,2,8 ld3=0C4,3,4 ld4=0C4,4,0
  *  {$2}V.d []                 | $1 $3@12 /bhsd$4 %10
  *  {$2}V.d [],$2V             | $1 009F $3@12 /bhsd$4 %10
  *  {$2}V.d [],m               | $1 008 $3@12 /bhsd$4 %10

: st1=0D,1 st2=0D2,2 st3=0D002,3 st4=0D202,4 ld1=0D4,1 ld2=0D6,2 ld3=0D402,3 ld4=0D602,4
  *  {$2}E[qs].d []             | $1 /bhsd %lane each
  *  {$2}E[qs].d [],$2E         | $1 009F /bhsd %lane each
  *  {$2}E[qs].d [],m           | $1 008 /bhsd %lane each

: ld1r=0D40C,1 ld2r=0D60C,2 ld3r=0D40E,3 ld4r=0D60E,4
  *  {$2}V.d []                 | $1 /bhsdo %10
  *  {$2}V.d [],$2E             | $1 009F /bhsdo %10
  *  {$2}V.d [],m               | $1 008 /bhsdo %10
"""
