"""Lists, dicts, sets, dataclasses and C pointers. `runtime/layouts.py` says how they lie in memory."""

FAMILIES = {
    prefix: " ".join([f"library.containers.{name}" for name in names.split()])
    for prefix, names in {
        "List": "lists list_methods sorting",
        "Dict": "dicts",
        "DictView": "dicts",
        "Set": "sets",
        "Instance": "instances",
        "Pointer": "pointers",
        "builtins": "lists dicts sets sorting",
        "heapq": "heaps",
        "jitney": "pointers",
        "numba": "pointers",
    }.items()
}
