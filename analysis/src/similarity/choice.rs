//! The groups that are chosen so far, and the steps that are still free.

use super::boundary::Boundary;
use super::group::Group;
use super::recursion::Recursion;
use super::region::Region;
use super::repeats::Start;
use super::sequence::Host;
use crate::cancel::Cancel;

pub(super) struct Choice<'a> {
    pub hosts: &'a [Host<'a>],
    pub free: Vec<Vec<bool>>,
    pub recursion: Recursion<'a>,
    pub chosen: Vec<Chosen>,
    pub cancel: &'a Cancel,
}

/// A group, with the runs that its regions are.
pub(super) struct Chosen {
    pub starts: Vec<Start>,
    pub length: u32,
    pub group: Group,
}

/// Runs whose regions have one form.
type Class<'a> = (Vec<Start>, Vec<(Host<'a>, Boundary)>);

impl Choice<'_> {
    /// Whether each step of a run is still to be had.
    pub fn free_steps(&mut self, start: Start, length: u32) -> &mut [bool] {
        &mut self.free[start.host as usize][start.steps(length)]
    }

    /// The legal groups that some runs fall into.
    pub fn groups_among(&self, starts: &[Start], length: u32) -> Vec<Chosen> {
        let mut classes: Vec<Class<'_>> = Vec::new();
        for &start in starts {
            let host = self.hosts[start.host as usize];
            let (item, end) = (host.item, start.position + length);
            let Ok(boundary) = Boundary::new(host, Region { item, start: start.position, end })
            else {
                continue;
            };
            match classes.iter_mut().find(|(_, regions)| regions[0].1.form == boundary.form) {
                Some((starts, regions)) => {
                    starts.push(start);
                    regions.push((host, boundary));
                }
                None => classes.push((vec![start], vec![(host, boundary)])),
            }
        }
        let classes = classes.into_iter().filter(|(starts, _)| starts.len() > 1);
        classes
            .filter_map(|(starts, regions)| {
                Some(Chosen { starts, length, group: Group::new(regions).ok()? })
            })
            .collect()
    }
}
