; PASSES: inline, fold-branches

@type = external constant ptr

define internal void @cleans_up() personality ptr @__gxx_personality_v0 {
  call void @may_throw(i32 1)
  invoke void @may_throw(i32 2) to label %done unwind label %pad
done:
  ret void
pad:
  %inner = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %inner
}

; The plain call now unwinds to the caller's pad; the inner pad learns its clause, and goes on into it.
; CHECK-LABEL: @catches(
; CHECK: invoke void @may_throw(i32 1)
; CHECK-DAG: phi { ptr, i32 }
; CHECK-DAG: %inner = landingpad { ptr, i32 } cleanup catch ptr @type
; CHECK-NOT: resume
define i32 @catches() personality ptr @__gxx_personality_v0 {
  invoke void @cleans_up() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %outer = landingpad { ptr, i32 } catch ptr @type
  %which = extractvalue { ptr, i32 } %outer, 1
  ret i32 %which
}

declare void @may_throw(i32)
declare i32 @__gxx_personality_v0(...)
