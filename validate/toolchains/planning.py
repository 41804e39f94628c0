"""Several commits to build: in which order, and at what cost."""

import math
import re
from collections.abc import Iterable

from mlirbugs.validate.toolchains import recipe
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.repository import checked_out
from mlirbugs.validate.toolchains.shelf import shelved_names, trees


def build_order(commits: Iterable[str], options: BuildOptions) -> list[str]:
    """Sorts full hashes so that the build tree moves least, and gives each once.

    Those that are built already come first. The rest follow history, from the end that is nearer to the tree.
    """
    wanted = list(dict.fromkeys(commits))
    missing = _missing(wanted, options)
    built = [commit for commit in wanted if commit not in missing]
    if len(missing) < 2:
        return built + missing
    tree = trees().get(options.tree_name)
    start = checked_out(tree / "source") if tree else None
    places = options.repository.places([*missing, *filter(None, [start])])
    known = sorted((commit for commit in missing if commit in places), key=places.__getitem__)
    if known and start in places:
        first, here, last = (sum(places[commit]) for commit in (known[0], start, known[-1]))
        known = known[::-1] if abs(last - here) < abs(first - here) else known
    return built + known + [commit for commit in missing if commit not in places]


def build_cost(commits: Iterable[str], options: BuildOptions, at_most: int | None = None) -> str:
    """Says what building these full hashes takes, as in "2 are not built yet (…)".

    `at_most` is for a search, which builds only so many of them.
    """
    count = len(_missing(commits, options)[:at_most])
    if not count:
        return "0 are not built yet"
    is_optimized = any(re.match(r"-DCMAKE_BUILD_TYPE\b.*=Rel", option) for option in options.cmake_options)
    hours = count * (recipe.OPTIMIZED_CORE_HOURS if is_optimized else recipe.CORE_HOURS)
    has_tree = options.tree_name in trees()
    gigabytes = count * recipe.TOOLCHAIN_GIGABYTES + (0 if has_tree else recipe.TREE_GIGABYTES)
    reuse = "; a commit near the last one takes far less" if has_tree or count > 1 else ""
    verb = "is" if count == 1 else "are"
    return f"{count} {verb} not built yet (up to about {math.ceil(hours)} core-hours and {gigabytes:.0f} GB{reuse})"


def _missing(commits: Iterable[str], options: BuildOptions) -> list[str]:
    shelved = set(shelved_names())
    return [commit for commit in dict.fromkeys(commits) if options.shelf_name(commit) not in shelved]
