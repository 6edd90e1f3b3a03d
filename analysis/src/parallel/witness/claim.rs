//! What a run is asked to show.

use crate::evolution::Polynomial;
use crate::ir::BlockId;
use crate::parallel::evidence::Distance;

/// One end of a dependence: the bytes that are touched whenever a block runs.
#[derive(Clone)]
pub struct Probe {
    pub block: BlockId,
    pub offset: Polynomial,
    pub size: i128,
}

/// That `later` touches what `earlier` touched in a former iteration of the nest's loop.
pub struct Claim {
    pub earlier: Probe,
    pub later: Probe,
    pub distance: Distance,
    /// How far the loops are expected to have to count.
    pub rounds: i128,
    /// The last iteration that counts.
    pub horizon: Option<i128>,
    /// The size of the object, if it is known. A run that leaves it shows nothing.
    pub room: Option<i128>,
}

impl Claim {
    /// That a block runs in two iterations.
    pub fn runs_twice(block: BlockId) -> Claim {
        let probe = Probe { block, offset: Polynomial::default(), size: 1 };
        Claim {
            earlier: probe.clone(),
            later: probe,
            distance: Distance::Varying,
            rounds: 1,
            horizon: None,
            room: None,
        }
    }
}
