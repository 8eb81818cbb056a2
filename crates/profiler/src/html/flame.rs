//! The flame graph's tree: stacks merged by method, with the class that was allocated as the leaf.

use boule_vm::profiler::Profile;
use std::collections::HashMap;

/// A frame with less than one part in this many of both bytes and objects is left out.
const RESOLUTION: u64 = 10_000;

#[derive(Default)]
pub struct Frame {
    /// The index of an earlier frame. The first is the root.
    pub parent: usize,
    pub name: String,
    pub place: String,
    pub is_class: bool,
    pub bytes: u64,
    pub objects: u64,
}

pub fn frames(profile: &Profile) -> Vec<Frame> {
    let mut frames = vec![Frame { name: "all".into(), ..Frame::default() }];
    let mut children = HashMap::new();
    for stack in &profile.stacks {
        let site = &profile.sites[stack.site];
        let places = stack.places.iter().rev().map(|&place| &profile.places[place as usize]);
        let steps = places.map(|place| (&*place.label, &*place.file, None));
        let mut path = vec![0];
        for (name, file, line) in steps.chain([(&*site.class_name, &*site.file, Some(site.line))]) {
            let parent = path[path.len() - 1];
            path.push(*children.entry((parent, name, file, line)).or_insert_with(|| {
                let place = line.map_or_else(|| file.into(), |line| format!("{file}:{line}"));
                frames.push(Frame { parent, name: name.into(), place, is_class: line.is_some(), ..Frame::default() });
                frames.len() - 1
            }));
        }
        for index in path {
            frames[index].bytes += stack.totals.bytes;
            frames[index].objects += stack.totals.objects;
        }
    }
    without_slivers(frames)
}

/// A frame has no more than its parent, so the parents of those that stay, stay.
fn without_slivers(frames: Vec<Frame>) -> Vec<Frame> {
    let (least_bytes, least_objects) = (frames[0].bytes / RESOLUTION, frames[0].objects / RESOLUTION);
    let (mut kept, mut new_indices) = (Vec::new(), Vec::new());
    for frame in frames {
        new_indices.push(kept.len());
        if kept.is_empty() || frame.bytes > least_bytes || frame.objects > least_objects {
            kept.push(Frame { parent: new_indices[frame.parent], ..frame });
        }
    }
    kept
}
