"""Show or clear the cache of compiled code. JITNEY_CACHE_DIR moves it.

example:
  jitney cache clear
"""

from __future__ import annotations

from jitney.engine.cache import FolderCache, default_folder
from jitney.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from jitney.cli.flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show", help="default: show")
    parser.add_argument("--clear", action="store_true", help="the same as `clear`")
    parser.add_argument("--object-cache-dir", metavar="DIR", help="another cache than the usual one")


def run(options: Namespace) -> int:
    cache = FolderCache(options.object_cache_dir or default_folder())
    sizes = [status.st_size for _, status in cache.entries()]
    summary = f"{len(sizes):,} {'entry' if len(sizes) == 1 else 'entries'}, {sum(sizes) / 1000:,.0f} kB"
    if options.action == "show" and not options.clear:
        print(f"{cache.folder}: {summary}")
        return 0
    try:
        cache.trim(0)
    except OSError as error:
        raise Error(f"cannot clear the cache: {error.strerror}", file=cache.folder) from None
    print(f"{cache.folder}: removed {summary}")
    return 0
