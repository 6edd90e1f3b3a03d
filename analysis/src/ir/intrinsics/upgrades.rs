//! The intrinsics of older releases that LLVM rewrites as it reads a file.
//!
//! Target families are listed by prefix, so a few names that never existed pass too. That errs
//! towards silence.

use crate::ir::FunctionType;
use crate::source::Version;

/// Forms that differ from today's in the number of parameters.
const OLD_COUNTS: &[(&str, &[usize])] = &[
    ("amdgcn.swmmac.i32.16x16x128.iu8", &[8]),
    ("amdgcn.wmma.i32.16x16x64.iu8", &[7]),
    ("coro.end", &[2]),
    ("ctlz.", &[1]),
    ("cttz.", &[1]),
    ("lifetime.end", &[2]),
    ("lifetime.start", &[2]),
    ("masked.gather", &[4]),
    ("masked.load", &[4]),
    ("masked.scatter", &[4]),
    ("masked.store", &[4]),
    ("memcpy.", &[5]),
    ("memmove.", &[5]),
    ("memset.", &[5]),
    ("objectsize.", &[2, 3]),
    ("ptr.annotation.", &[4]),
    ("var.annotation", &[4]),
];

/// Prefixes under which a name may be in today's table and yet have an old type.
const RETYPED: &str = "
    dbg.addr experimental.vector.extract. experimental.vector.reduce.
    aarch64.neon.addp aarch64.neon.bf aarch64.sve.addqv aarch64.sve.bf aarch64.sve.fcvt aarch64.sve.ld2
    aarch64.sve.ld3 aarch64.sve.ld4 aarch64.sve.rev. aarch64.sve.tuple.
    amdgcn.atomic. amdgcn.ds.f amdgcn.flat.atomic. amdgcn.global.atomic.
    arm.cde.vcx arm.mve.mull.int arm.mve.vctp64 arm.mve.vldr.gather. arm.mve.vqdmull arm.mve.vstr.scatter.
    arm.neon.bf arm.neon.vst
    nvvm.abs. nvvm.cp.async.bulk. nvvm.ex2.approx. nvvm.fabs. nvvm.fma.rn. nvvm.fmax. nvvm.fmin.
    nvvm.mapa.shared.cluster nvvm.neg.
    riscv.aes32 riscv.sha256 riscv.sm3p riscv.sm4
    x86.avx.dp.ps.256 x86.avx10.vpdp x86.avx2.mpsadbw x86.avx2.vpdp x86.avx512.broadcastm x86.avx512.mask.cmp.
    x86.avx512.mask.compress. x86.avx512.mask.expand. x86.avx512.vpdp x86.avx512bf16. x86.rdtscp x86.sse41.dpp
    x86.sse41.insertps x86.sse41.mpsadbw x86.sse41.ptest x86.xop.vfrcz.s x86.xop.vpermil2";

/// Prefixes of names that have left the table.
const RETIRED: &str = "
    experimental.stepvector. experimental.vector. flt.rounds invariant.group.barrier stackprotectorcheck
    vector.splice
    aarch64.neon.frintn aarch64.neon.rbit aarch64.rbit aarch64.thread.pointer
    amdgcn.alignbit amdgcn.ldexp.
    arm.mve.vrintn arm.neon.vclz. arm.neon.vcnt. arm.neon.vqadd arm.neon.vqsub arm.neon.vrint arm.rbit
    arm.thread.pointer
    nvvm.atomic.load. nvvm.bar. nvvm.barrier nvvm.bitcast. nvvm.brev nvvm.clz. nvvm.h2f nvvm.ldg.global. nvvm.max.
    nvvm.min. nvvm.popc. nvvm.ptr. nvvm.rotate. nvvm.swap.lo.hi.b64 nvvm.tanh.approx.f32
    wasm.dot.i8x16.i7x16. wasm.fma. wasm.fms. wasm.laneselect.
    x86.addcarry x86.avx. x86.avx2. x86.avx512. x86.fma. x86.fma4. x86.seh.recoverfp x86.sse. x86.sse2. x86.sse41.
    x86.sse42.crc32.64.8 x86.sse4a. x86.ssse3.pabs. x86.subborrow. x86.vcvtph2ps. x86.xop.";

/// Prefixes of the names that LLVM 23 was the first to rewrite.
const UPGRADED_BY_23: &str = "
    convert.from.fp16 convert.to.fp16
    aarch64.neon.vcvtfp2hf aarch64.neon.vcvthf2fp aarch64.sve.bfmmla
    amdgcn.wmma.bf16 amdgcn.wmma.f16.16x16x32. amdgcn.wmma.f32.16x16x32. amdgcn.wmma.f32.16x16x4.
    nvvm.atomic. riscv.clmul x86.bmi.pdep. x86.bmi.pext.";

/// `name` has no `llvm.` before it.
pub(super) fn covers(name: &str, ty: &FunctionType, is_in_table: bool, version: Version) -> bool {
    let is_under =
        |prefixes: &str| prefixes.split_whitespace().any(|prefix| name.starts_with(prefix));
    let has_old_count = |(prefix, counts): &(&str, &[usize])| {
        name.starts_with(prefix)
            && name != "coro.end.async"
            && counts.contains(&ty.parameters.len())
    };
    OLD_COUNTS.iter().any(has_old_count)
        || is_under(RETYPED)
        || (!is_in_table && is_under(RETIRED))
        || (version.number() >= 23 && is_under(UPGRADED_BY_23))
}
