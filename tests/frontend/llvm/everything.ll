; One of each construct that the C cases leave out. It prints numbers, so that LLVM can say what they should be.
source_filename = "everything"
module asm "# nothing"

$group = comdat any
%node = type { ptr, i32, [2 x %leaf] }
%leaf = type <{ i8, i16 }>

@format = private constant [6 x i8] c"%lld\0A\00"
@tree = internal global %node { ptr @tree, i32 7, [2 x %leaf] [%leaf <{ i8 1, i16 2 }>, %leaf zeroinitializer] }
@shared = linkonce_odr global i32 5, comdat($group), align 8
@bits = global <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>
@wide = global { i128, x86_fp80, fp128, half } { i128 -2, x86_fp80 0xK4000C000000000000000, fp128 0xL00000000000000004000800000000000, half 0xH4200 }
@lanes = global [4 x i32] [i32 1, i32 2, i32 3, i32 4], section ".data.lanes", align 16
@same = internal alias [4 x i32], ptr @lanes
@absent = extern_weak global i32
@llvm.used = appending global [1 x ptr] [ptr @shared], section "llvm.metadata"

declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define internal void @show_float(double %number) {
  %scaled = fmul double %number, 1.0e3
  %whole = call i64 @llvm.llround.i64.f64(double %scaled)
  call void @show(i64 %whole)
  ret void
}

define void @addresses(i32 %index) {
  %field = getelementptr inbounds %node, ptr @tree, i64 0, i32 2, i32 %index, i32 1
  %short = load i16, ptr %field, align 1, !tbaa !3, !range !4
  %a = zext nneg i16 %short to i64
  call void @show(i64 %a)
  %each = getelementptr i32, ptr @lanes, <2 x i32> <i32 3, i32 1>
  %picked = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %each, i32 4, <2 x i1> splat (i1 true), <2 x i32> poison)
  %b = bitcast <2 x i32> %picked to i64
  call void @show(i64 %b)
  %aligned = call ptr @llvm.ptrmask.p0.i64(ptr getelementptr (i32, ptr @same, i64 1), i64 -16)
  %packed = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %aligned, <4 x i1> <i1 0, i1 1, i1 0, i1 1>, <4 x i32> splat (i32 9))
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %packed, ptr @lanes, <4 x i1> <i1 1, i1 0, i1 0, i1 1>)
  %c = load i64, ptr @lanes
  call void @show(i64 %c)
  %byte = load i8, ptr @bits
  %d = sext i8 %byte to i64
  call void @show(i64 %d)
  ret void
}

define void @atomics() {
  %old = atomicrmw nand ptr @shared, i32 6 acq_rel
  %tried = cmpxchg weak ptr @shared, i32 0, i32 1 release acquire, align 4
  fence syncscope("singlethread") seq_cst
  %seen = extractvalue { i32, i1 } %tried, 0
  store atomic i32 %old, ptr @shared monotonic, align 4
  %a = sext i32 %seen to i64
  call void @show(i64 %a)
  ret void
}

define void @integers(i8 %x, i8 %y) {
  %order = call i64 @llvm.scmp.i64.i8(i8 %x, i8 %y)
  call void @show(i64 %order)
  %unsigned = call i64 @llvm.ucmp.i64.i8(i8 %x, i8 %y)
  call void @show(i64 %unsigned)
  %left = call i8 @llvm.sshl.sat.i8(i8 %x, i8 3)
  %right = call i8 @llvm.ushl.sat.i8(i8 %y, i8 3)
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %left, i8 %right)
  %nest = insertvalue { i8, [2 x { i8, i1 }] } zeroinitializer, { i8, i1 } %pair, 1, 1
  %over = extractvalue { i8, [2 x { i8, i1 }] } %nest, 1, 1, 1
  br i1 %over, label %big, label %small, !prof !5
big:
  br label %small
small:
  %chosen = phi i8 [ %left, %big ], [ %right, %0 ]
  %a = sext i8 %chosen to i64
  call void @show(i64 %a)
  ret void
}

define void @floats(double %x) {
  %tiny = call i1 @llvm.is.fpclass.f64(double %x, i32 144)
  %finite = call i1 @llvm.is.fpclass.f64(double %x, i32 504)
  %negative = call i1 @llvm.is.fpclass.f64(double %x, i32 63)
  %a = select i1 %tiny, i64 100, i64 0
  %b = select i1 %finite, i64 10, i64 0
  %c = zext i1 %negative to i64
  %ab = xor i64 %a, %b
  %abc = add nuw nsw i64 %ab, %c
  call void @show(i64 %abc)
  br i1 %finite, label %split, label %done
split:
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %fraction = extractvalue { double, i32 } %parts, 0
  %cube = call nnan double @llvm.powi.f64.i32(double %fraction, i32 3)
  call void @show_float(double %cube)
  br label %done
done:
  ret void
}

define void @vectors(<4 x i8> %x, i32 %n) {
  %steps = call <4 x i8> @llvm.experimental.stepvector.v4i8()
  %back = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %x)
  %spliced = call <4 x i8> @llvm.vector.splice.v4i8(<4 x i8> %back, <4 x i8> %steps, i32 -1)
  %woven = call <8 x i8> @llvm.vector.interleave2.v8i8(<4 x i8> %x, <4 x i8> %spliced)
  %a = bitcast <8 x i8> %woven to i64
  call void @show(i64 %a)
  %halves = call { <4 x i8>, <4 x i8> } @llvm.vector.deinterleave2.v8i8(<8 x i8> %woven)
  %odd = extractvalue { <4 x i8>, <4 x i8> } %halves, 1
  %active = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 5, i32 %n)
  %kept = select <4 x i1> %active, <4 x i8> zeroinitializer, <4 x i8> %odd
  %set = icmp ne <4 x i8> %kept, zeroinitializer
  %b = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %set, i1 false)
  call void @show(i64 %b)
  ret void
}

define win64cc i64 @fifth(i64 %a, double %b, i64 %c, i64 %d, i64 %e) noinline {
  %r = sub i64 %e, %a
  ret i64 %r
}

define i64 @sum(i32 %count, ...) {
  %list = alloca [4 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i64
  %b = va_arg ptr %list, i64
  call void @llvm.va_end.p0(ptr %list)
  %total = add i64 %a, %b
  ret i64 %total
}

define i32 @main() {
  call void @addresses(i32 0)
  call void @atomics()
  call void @vectors(<4 x i8> <i8 11, i8 12, i8 13, i8 14>, i32 7)
  call void @vectors(<4 x i8> <i8 -1, i8 0, i8 5, i8 0>, i32 99)
  call void @integers(i8 -20, i8 3)
  call void @integers(i8 1, i8 1)
  call void @integers(i8 50, i8 -1)
  call void @floats(double -4.9e-324)
  call void @floats(double 24.0)
  call void @floats(double 0x7FF8000000000000)
  call void @floats(double 0x7FF0000000000000)
  %long = load x86_fp80, ptr getelementptr (i8, ptr @wide, i64 16)
  %quad = load fp128, ptr getelementptr (i8, ptr @wide, i64 32)
  %a = fptrunc x86_fp80 %long to double
  %b = fptrunc fp128 %quad to double
  %product = fmul fast double %a, %b
  call void @show_float(double %product)
  %total = call i64 (i32, ...) @sum(i32 2, i64 30, i64 12)
  call void @show(i64 %total)
  %difference = call win64cc i64 @fifth(i64 1, double 2.0, i64 3, i64 4, i64 50)
  call void @show(i64 %difference)
  %mode = call i32 @llvm.get.rounding()
  %c = zext i32 %mode to i64
  call void @show(i64 %c)
  ret i32 0
}

!0 = !{!"root"}
!1 = !{!"short", !0, i64 0}
!2 = !{!"leaf", !1, i64 1}
!3 = !{!2, !1, i64 1}
!4 = !{i16 0, i16 100}
!5 = !{!"branch_weights", i32 1, i32 3}
