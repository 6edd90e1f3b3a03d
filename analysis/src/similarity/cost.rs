//! What outlining a group saves on its target.
//!
//! A group saves all its regions but one. It pays for the calls, their arguments and results, the new
//! function's frame and unwind entry, and loses what the machine outliner would have saved anyway.
//! Sizes are in tenths of a byte, and results in bytes.

use crate::target::{Target, Work};

/// The values that are live after a region and are not its outputs, as far as registers hold them.
pub(super) fn bystanders(pressure: u32, outputs: usize) -> i64 {
    const MOST: i64 = 6;
    (i64::from(pressure) - outputs as i64).clamp(0, MOST)
}

/// What all hosts of a group have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub target: Target,
    /// Whether the machine outliner works on the hosts.
    pub is_machine_outlined: bool,
    pub has_unwind_tables: bool,
}

/// What the size of an outlined group depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    pub regions: i64,
    /// The size of one region.
    pub body: i64,
    /// How much of that is for constants that become parameters.
    pub varying: i64,
    /// The registers that the parameters take, and the size of one call's code to fill them.
    pub parameters: i64,
    pub arguments: i64,
    pub outputs: i64,
    pub exits: i64,
    /// The values that live across one region.
    pub bystanders: i64,
    /// The calls in one region that clobber registers.
    pub calls: i64,
    /// The hosts that make no call yet, and whether that is all of them.
    pub in_leaves: i64,
    pub is_only_in_leaves: bool,
    /// Whether each call can be a jump, because the region ends its function.
    pub is_tail: bool,
    pub equal_runs: EqualRuns,
}

/// The stretches of a region that are the same in every copy, and hold no branch. Those are what the
/// machine outliner can share.
#[derive(Clone, Copy, Default)]
pub(super) struct EqualRuns {
    /// What sharing the finished ones would save.
    saving: i64,
    /// The size of the one that is still growing.
    open: i64,
}

impl EqualRuns {
    /// Adds the next instruction of the regions.
    pub fn add(&mut self, size: i64, is_equal: bool, regions: i64, target: Target) {
        if is_equal {
            self.open += size;
        } else {
            *self = EqualRuns { saving: self.saving(regions, target), open: 0 };
        }
    }

    fn saving(self, regions: i64, target: Target) -> i64 {
        let overhead = regions * target.size_of(Work::Call) + target.size_of(Work::Return);
        self.saving + ((regions - 1) * self.open - overhead).max(0)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// In bytes. It is negative if outlining would add code.
    pub saving: i64,
    /// The saving less a margin for error. A group for which this is not positive may well add code.
    pub(super) worth: i64,
    /// How much each region adds to that.
    pub(super) gain: i64,
}

impl Footprint {
    pub fn estimate(&self, setting: Setting) -> Estimate {
        let overheads = setting.target.overheads();
        let mut removed =
            (self.regions - 1) * self.body * overheads.body_percent / 100 + self.varying;
        if setting.is_machine_outlined {
            let shared = self.equal_runs.saving(self.regions, setting.target);
            // Without calls, copies tend to be given the same registers, so that all of it is shared.
            let percent =
                if self.is_only_in_leaves { 100 } else { overheads.machine_outliner_percent };
            removed -= shared * percent / 100;
        }
        let per_region = self.call_site(setting.target);
        let added =
            self.regions * per_region + self.new_frames(setting.target) + self.callee(setting);
        let with_margin = |added: i64| added + added * overheads.margin_percent / 100;
        Estimate {
            saving: (removed - added) / 10,
            worth: (removed - with_margin(added)) / 10,
            gain: (removed / (self.regions - 1).max(1) - with_margin(per_region)) / 10,
        }
    }

    fn call_site(&self, target: Target) -> i64 {
        let overheads = target.overheads();
        let on_stack = (self.parameters - target.argument_registers()).max(0);
        overheads.call
            + self.arguments
            + on_stack * target.size_of(Work::StackArgument)
            + self.results_in_memory(target) * target.size_of(Work::Load)
            + self.outputs * overheads.output
            + self.further_exits() * overheads.exit
            + self.displaced() * overheads.displaced
    }

    fn further_exits(&self) -> i64 {
        (self.exits - 1).max(0)
    }

    /// With the address at which they are returned.
    fn results_in_memory(&self, target: Target) -> i64 {
        let results = self.outputs + i64::from(self.exits > 1);
        if results > target.result_registers() { results + 1 } else { 0 }
    }

    /// How many values must leave the scratch registers only because of the new call.
    fn displaced(&self) -> i64 {
        if self.calls == 0 { self.bystanders } else { 0 }
    }

    fn new_frames(&self, target: Target) -> i64 {
        if self.is_tail { 0 } else { self.in_leaves * target.overheads().frame }
    }

    fn saved_registers(&self) -> i64 {
        const MOST: i64 = 8;
        if self.calls == 0 { 0 } else { (self.parameters + self.outputs).clamp(1, MOST) }
    }

    fn callee(&self, setting: Setting) -> i64 {
        let (target, overheads) = (setting.target, setting.target.overheads());
        let on_stack = (self.parameters - target.argument_registers()).max(0);
        overheads.callee
            + self.saved_registers() * overheads.saved_register
            + on_stack * target.size_of(Work::Load)
            + self.results_in_memory(target) * target.size_of(Work::Store)
            + self.further_exits()
                * (target.size_of(Work::SmallConstant) + target.size_of(Work::Jump))
            + if setting.has_unwind_tables { target.unwind_entry() } else { 0 }
    }
}
