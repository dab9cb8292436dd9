//! Fair runs, by the fixpoint of Emerson and Lei with Streett conditions.
//!
//! The *hull* of a set is its largest part in which every state has a successor, and can go on to a
//! `then` step of each condition whose `when` it satisfies. It holds every fair cycle of the set,
//! and each of its terminal components is one.

use crate::diagram::Bdd;
use crate::diagram::Direction::{Backward, Forward};
use crate::paths::Path;
use crate::relation::Relation;

pub struct Runs<'r> {
    pub steps: &'r Relation<'r>,
    /// Each condition's `when` states and `then` steps.
    pub fairness: Vec<(Bdd, Relation<'r>)>,
}

impl Runs<'_> {
    pub fn hull(&self, set: &Bdd) -> Bdd {
        let mut hull = set.clone();
        loop {
            let before = hull.clone();
            for (when, then) in self.fairness.iter().filter(|(when, _)| before.meets(when)) {
                let able =
                    self.steps
                        .closure(&(then.image(&hull, Backward) & &hull), &hull, Backward);
                hull = able | (&hull - when);
            }
            hull = self.steps.image(&hull, Backward) & hull;
            if hull == before {
                return hull;
            }
        }
    }

    /// The states from which some fair run stays in `set`.
    pub fn staying_in(&self, set: &Bdd) -> Bdd {
        self.steps.closure(&self.hull(set), set, Backward)
    }

    /// Makes a lasso of a path that ends in `hull`.
    pub fn close(&self, path: &mut Path, hull: &Bdd) {
        let space = self.steps.space;
        let mut root = space.only(path.end());
        let component = loop {
            let ahead = self.steps.closure(&root, hull, Forward);
            let beyond = &ahead - self.steps.closure(&root, &ahead, Backward);
            if beyond.is_empty() {
                break ahead;
            }
            root = space.only(&space.pick(&beyond));
        };
        path.walk_into(&component, hull, self.steps);
        let (start, entry) = (path.steps.len(), space.only(path.end()));
        for (_, then) in self
            .fairness
            .iter()
            .filter(|(when, _)| component.meets(when))
        {
            path.walk_into(
                &(then.image(&component, Backward) & &component),
                &component,
                self.steps,
            );
            path.step_into(&component, then);
        }
        if path.steps.len() == start {
            let back = self.steps.image(&entry, Backward).meets(&entry);
            path.step_into(if back { &entry } else { &component }, self.steps);
        }
        path.walk_into(&entry, &component, self.steps);
        path.states.pop();
        path.loop_to = Some(start);
    }
}
