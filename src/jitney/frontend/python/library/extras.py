"""Which modules have the keys of linear algebra, random numbers and the less common array routines."""

FAMILIES = {
    prefix: " ".join([f"library.{name}" for name in names.split()])
    for prefix, names in {
        "numpy": "linalg.products analysis.samples analysis.curves analysis.arranging",
        "Array": "linalg.products analysis.arranging",
        "numpy.linalg": "linalg.norms linalg.factors",
        "Generator": "random.generators",
        "numpy.random": "random.legacy",
        "jitney": "threads",
        "numba": "threads",
    }.items()
}
