//! How GPU code asks where a thread is in its block, and waits for the block's other threads.

use crate::ir::{Body, Constant, Function, Instruction, Module};

/// The starts of the names of NVPTX's, AMDGPU's and OpenCL's barriers that every thread must reach.
const BARRIERS: [&str; 6] = [
    "llvm.nvvm.barrier0",
    "llvm.nvvm.barrier.cta.sync.aligned.all",
    "llvm.nvvm.barrier.cta.red.and.aligned.all",
    "llvm.nvvm.barrier.cta.red.or.aligned.all",
    "llvm.nvvm.barrier.cta.red.popc.aligned.all",
    "_Z7barrierj",
];

pub fn is_block_barrier(body: &Body, call: &Instruction) -> bool {
    let Some(name) = body.callee(call).map(|it| it.as_str()) else { return false };
    name == "llvm.amdgcn.s.barrier" || BARRIERS.iter().any(|start| name.starts_with(start))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockQuery {
    /// The thread's number along the first dimension. A block may well have one thread along the others.
    ThreadId,
    /// How many threads the block has along some dimension.
    Size,
    /// Another number that all its threads agree on.
    Uniform,
}

impl BlockQuery {
    pub fn of(body: &Body, call: &Instruction) -> Option<BlockQuery> {
        let name = body.callee(call)?.as_str();
        let is_first_dimension =
            || body.constant(call.operand(1)).and_then(Constant::as_u64) == Some(0);
        Some(match name.rsplit_once('.').unwrap_or((name, "")) {
            ("llvm.nvvm.read.ptx.sreg.tid" | "llvm.amdgcn.workitem.id", "x") => {
                BlockQuery::ThreadId
            }
            ("_Z12get_local_idj" | "_Z13get_global_idj", _) if is_first_dimension() => {
                BlockQuery::ThreadId
            }
            (
                "llvm.nvvm.read.ptx.sreg.ntid" | "_Z14get_local_sizej" | "_Z15get_global_sizej",
                _,
            ) => BlockQuery::Size,
            (
                "llvm.nvvm.read.ptx.sreg.ctaid"
                | "llvm.nvvm.read.ptx.sreg.nctaid"
                | "llvm.amdgcn.workgroup.id"
                | "_Z12get_group_idj",
                _,
            ) => BlockQuery::Uniform,
            _ => return None,
        })
    }
}

/// The most threads that a block has along its first dimension, if the function says so.
pub fn most_threads(module: &Module, function: &Function) -> Option<u64> {
    let attributes = module.attributes(&function.attributes);
    let numbers = |key| attributes.text(key).into_iter().flat_map(|it| it.split(','));
    let stated = [
        numbers("nvvm.reqntid").next(),
        numbers("nvvm.maxntid").next(),
        numbers("amdgpu-flat-work-group-size").next_back(),
    ];
    stated.into_iter().flatten().filter_map(|it| it.parse().ok()).min()
}
