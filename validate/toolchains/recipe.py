"""What a build from source makes, and the CMake options that it is made with."""

CMAKE_OPTIONS = (
    # Reproducers are tiny, so optimizing buys nothing. LLVM accepts only CMake's four build types: taking over the
    # rarest leaves Release, RelWithDebInfo and Debug to mean what a user expects.
    "-DCMAKE_BUILD_TYPE=MinSizeRel",
    "-DCMAKE_C_FLAGS_MINSIZEREL=-O0 -DNDEBUG",
    "-DCMAKE_CXX_FLAGS_MINSIZEREL=-O0 -DNDEBUG",
    "-DLLVM_ENABLE_PROJECTS=mlir",
    "-DLLVM_ENABLE_ASSERTIONS=ON",
    "-DLLVM_TARGETS_TO_BUILD=host;NVPTX;AMDGPU",
    "-DLLVM_INCLUDE_TESTS=ON",
    "-DMLIR_INCLUDE_TESTS=ON",
    "-DLLVM_INCLUDE_BENCHMARKS=OFF",
    "-DLLVM_INCLUDE_EXAMPLES=OFF",
    "-DLLVM_APPEND_VC_REV=OFF",  # else each commit changes a header
    "-DLLVM_ENABLE_PLUGINS=OFF",  # none may run, and exporting every symbol for them keeps all dead code
    "-DLLVM_PARALLEL_LINK_JOBS=2",  # each link takes gigabytes
    "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON",  # the tools move out of the build tree
    "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",  # newer commits bring their own, and a file can have only one
    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
)
# Built where the commit has them. The runner changed its name in LLVM 20.
PROGRAMS = (
    *("mlir-opt", "mlir-translate", "mlir-tblgen", "mlir-pdll", "mlir-runner", "mlir-cpu-runner"),
    *("opt", "llc", "llvm-symbolizer"),
)
LIBRARIES = ("mlir_runner_utils", "mlir_c_runner_utils", "mlir_async_runtime", "mlir_apfloat_wrappers")

# Measured on 22.1.8. The tree's figure includes its compiler and its first toolchain.
CORE_HOURS = 1.2
OPTIMIZED_CORE_HOURS = 8
TREE_GIGABYTES = 11
TOOLCHAIN_GIGABYTES = 1.8
