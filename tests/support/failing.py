"""Inputs that fail on 22 with assertions, with much in them that has no part in it."""

# Folding a power of booleans asserts.
POWER = """#same = affine_map<(d0) -> (d0)>
func.func private @helper(%x: i32, %y: f32) -> (i32, f32) {
  %two = arith.constant 2 : i32
  %twice = arith.muli %x, %two : i32
  return %twice, %y : i32, f32
}
func.func @main(%flags: memref<8xi1>, %count: index, %start: i32, %scale: f32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %count step %c1 iter_args(%partial = %start) -> i32 {
    %yes = arith.constant true
    %power = math.ipowi %yes, %yes : i1
    %place = affine.apply #same(%count)
    memref.store %power, %flags[%place] : memref<8xi1>
    %both:2 = func.call @helper(%partial, %scale) : (i32, f32) -> (i32, f32)
    scf.yield %both#0 : i32
  }
  return %sum : i32
}
"""
HARMLESS = POWER.replace("math.ipowi", "arith.andi")
# The parser takes the operands for vectors.
SHUFFLE = POWER.replace("math.ipowi %yes, %yes : i1", "vector.shuffle %yes, %yes [0, 1] : i1, i1")
# The verifier looks up a library that is not there.
LIBRARY = f"module attributes {{shape.lib = [@nowhere], other.note = [1, 2]}} {{\n{HARMLESS.partition(chr(10))[2]}}}\n"
LIBRARY = LIBRARY.replace("#same", "affine_map<(d0) -> (d0)>")
# Distributing a kernel asserts once it has a target, and a second block.
KERNEL = """gpu.module @kernels {
  gpu.func @count(%limit: i32, %out: memref<4x4xi32>) kernel {
    %lane = gpu.thread_id x
    %one = arith.constant 1 : i32
    cf.br ^head(%one : i32)
  ^head(%n: i32):
    %more = arith.cmpi slt, %n, %limit : i32
    gpu.barrier
    cf.cond_br %more, ^body, ^done
  ^body:
    %next = arith.addi %n, %one : i32
    memref.store %next, %out[%lane, %lane] : memref<4x4xi32>
    cf.br ^head(%next : i32)
  ^done:
    gpu.return
  }
}
"""
# It crashes only once the call is inlined.
CALLED_POWER = """func.func @power(%a: i1) -> i1 {
  %0 = math.ipowi %a, %a : i1
  return %0 : i1
}
func.func @f() -> i1 {
  %true = arith.constant true
  %0 = call @power(%true) : (i1) -> i1
  return %0 : i1
}
"""
