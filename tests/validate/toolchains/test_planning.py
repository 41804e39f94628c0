from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.planning import build_cost, build_order
from mlirbugs.validate.toolchains.specs import resolve


def test_commits_are_built_along_history_from_the_end_where_the_tree_stands(tiny_llvm):
    main = [tiny_llvm.commit("bug") for _ in range(7)]
    tiny_llvm.git("checkout", "-b", "release/23.x", main[1])
    release = [tiny_llvm.commit("works") for _ in range(2)]
    options, unknown = BuildOptions(str(tiny_llvm.folder)), "f" * 40
    shuffled = [release[1], main[6], unknown, main[0], main[2], release[0], main[6]]
    along = [main[0], *release, main[2], main[6]]

    assert build_order(shuffled, options) == [*along, unknown]
    assert build_cost(along, options).startswith("5 are not built yet (up to about ")

    resolve(main[5], options)
    assert build_order([*shuffled, main[5]], options) == [main[5], *reversed(along), unknown]
    assert build_cost(main, options, at_most=3).startswith("3 are not built yet")
    assert build_cost([main[5]], options) == "0 are not built yet"
