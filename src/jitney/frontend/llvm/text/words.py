"""The keywords of LLVM's text, versions 14 to 22."""

from __future__ import annotations

from jitney.frontend.llvm.types import LABEL, METADATA
from jitney.ir import flags, ops
from jitney.ir.types import VOID


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPECIAL_TYPES = {"void": VOID, "label": LABEL, "metadata": METADATA}
UNSUPPORTED_TYPES = _words("bfloat ppc_fp128 x86_mmx x86_amx token target")

FLAGS = {
    "nsw": flags.NSW,
    "nuw": flags.NUW,
    "exact": flags.EXACT,
    "disjoint": flags.DISJOINT,
    "nneg": flags.NON_NEGATIVE,
    "inbounds": flags.INBOUNDS,
    "nusw": 0,
    "samesign": 0,
    "fast": flags.FAST,
    "nnan": flags.NO_NANS,
    "ninf": flags.NO_INFINITIES,
    "nsz": flags.NO_SIGNED_ZEROS,
    "arcp": flags.RECIPROCAL,
    "contract": flags.CONTRACT,
    "afn": flags.APPROXIMATE,
    "reassoc": flags.REASSOCIATE,
}
PREDICATES = {"icmp": frozenset(ops.ICMP_NEGATED), "fcmp": frozenset((*ops.FCMP_NEGATED, "true", "false"))}

# Constant expressions besides casts and arithmetic, with the number of their operands
OTHER_EXPRESSIONS = {"getelementptr": 0, "splat": 1, "icmp": 2, "fcmp": 2, "select": 3}

LINKAGES = _words(
    """private internal available_externally linkonce weak common appending extern_weak linkonce_odr weak_odr
    external"""
)
VISIBILITIES = _words("default hidden protected")
IGNORED_QUALIFIERS = _words(
    "dso_local dso_preemptable dllimport dllexport unnamed_addr local_unnamed_addr externally_initialized"
)

VALUE_ATTRIBUTES = _words(
    """align alignstack allocalign allocptr byref byval captures dead_on_return dead_on_unwind
    dereferenceable dereferenceable_or_null elementtype immarg inalloca initializes inreg nest noalias
    nocapture noext nofpclass nofree nonnull noundef preallocated range readnone readonly returned signext
    sret swiftasync swifterror swiftself writable writeonly zeroext"""
)
FUNCTION_ATTRIBUTES = _words(
    """alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent
    disable_sanitizer_instrumentation fn_ret_thunk_extern hot inaccessiblemem_or_argmemonly
    inaccessiblememonly inlinehint jumptable memory minsize mustprogress naked nobuiltin nocallback
    nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat noinline nomerge
    nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind
    null_pointer_is_valid optdebug optforfuzzing optnone optsize readnone readonly returns_twice safestack
    sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread shadowcallstack
    skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable vscale_range
    willreturn writeonly"""
)
UNSUPPORTED_INSTRUCTIONS = _words("callbr catchswitch catchpad catchret cleanuppad cleanupret")
