//! Lays out the graphs of all the states as one, so that nothing moves from state to state.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use serde_json::{Value, json};

use crate::report::graph::Graph;

/// A larger graph says less than the tables do.
const MOST_NODES: usize = 80;
const MOST_EDGES: usize = 200;

/// A graph of more pixels across is also tried from left to right.
const WIDE: f64 = 1100.0;

/// The size of one character of the page's font for graphs.
const CHARACTER: (f64, f64) = (7.9, 17.0);

struct Route {
    /// In SVG's notation.
    path: String,
    bends: Vec<Point>,
    is_reversed: bool,
}

/// Takes down where the layout puts each box and arrow, by the number that it was given.
#[derive(Default)]
struct Recorder {
    boxes: BTreeMap<String, [f64; 4]>,
    arrows: BTreeMap<String, Route>,
    /// Each text, where the layout left room for it.
    texts: Vec<(Point, String)>,
    width: f64,
}

impl RenderBackend for Recorder {
    fn draw_rect(
        &mut self,
        at: Point,
        size: Point,
        _: &StyleAttr,
        number: Option<String>,
        _: Option<ClipHandle>,
    ) {
        self.width = self.width.max(at.x + size.x);
        self.boxes
            .extend(number.map(|number| (number, [at.x, at.y, size.x, size.y])));
    }

    /// The first pair is a point and the control point that leaves it; each other is a control
    /// point and the point that it enters.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        head: (bool, bool),
        _: &StyleAttr,
        number: Option<String>,
        _: &str,
    ) {
        let pair = |(index, (a, b)): (usize, &(Point, Point))| match index {
            0 => format!("M{:.1} {:.1} C{:.1} {:.1}", a.x, a.y, b.x, b.y),
            _ => format!(
                "{}{:.1} {:.1} {:.1} {:.1}",
                if index == 1 { "" } else { "S" },
                a.x,
                a.y,
                b.x,
                b.y
            ),
        };
        self.width = path
            .iter()
            .fold(self.width, |width, pair| width.max(pair.1.x));
        let bends = path.iter().skip(1).map(|pair| pair.1).collect_vec();
        let path = path.iter().enumerate().map(pair).join(" ");
        self.arrows.extend(number.map(|number| {
            (
                number,
                Route {
                    path,
                    bends,
                    is_reversed: head.0,
                },
            )
        }));
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, at: Point, text: &str, _: &StyleAttr) {
        self.texts.push((at, text.into()));
    }

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}

/// The nodes and edges with their places, and what each is in each state; `None` if no picture would help.
pub(super) fn place(states: &[Graph]) -> Option<Value> {
    let names: BTreeSet<&String> = states.iter().flat_map(|graph| graph.nodes.keys()).collect();
    let edges: BTreeSet<_> = states.iter().flat_map(|graph| &graph.edges).collect();
    if edges.is_empty() || names.len() > MOST_NODES || edges.len() > MOST_EDGES {
        return None;
    }
    let mut recorder = lay_out(states, &names, &edges, Orientation::TopToBottom)?;
    if recorder.width > WIDE {
        let turned = lay_out(states, &names, &edges, Orientation::LeftToRight)?;
        recorder = std::cmp::min_by(recorder, turned, |a, b| a.width.total_cmp(&b.width));
    }
    let nodes = names.iter().map(|&name| {
        json!({
            "name": name,
            "box": recorder.boxes.get(name),
            "lines": states.iter().map(|state| state.nodes.get(name)).collect_vec(),
        })
    });
    let edges = edges.iter().enumerate().map(|(number, &edge)| {
        let present = states
            .iter()
            .map(|state| state.edges.contains(edge))
            .collect_vec();
        let route = recorder.arrows.get(&number.to_string())?;
        let distance = |at: &Point| {
            route
                .bends
                .iter()
                .map(|bend| bend.distance_to(*at))
                .fold(f64::INFINITY, f64::min)
        };
        let places = recorder
            .texts
            .iter()
            .filter(|text| text.1 == edge.2)
            .map(|text| text.0);
        let at = places.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(json!({
            "label": edge.2,
            "at": [at.x, at.y],
            "path": route.path,
            "reversed": route.is_reversed,
            "present": present,
        }))
    });
    Some(json!({"nodes": nodes.collect_vec(), "edges": edges.collect::<Option<Vec<_>>>()?}))
}

fn lay_out(
    states: &[Graph],
    names: &BTreeSet<&String>,
    edges: &BTreeSet<&(String, String, String)>,
    direction: Orientation,
) -> Option<Recorder> {
    let mut graph = VisualGraph::new(direction);
    let mut handles = BTreeMap::new();
    for &name in names {
        let contents = || states.iter().filter_map(|state| state.nodes.get(name));
        let characters = contents()
            .flatten()
            .chain([name])
            .map(|line| line.chars().count())
            .max()
            .unwrap_or(0);
        let lines = 1 + contents().map(Vec::len).max().unwrap_or(0);
        let size = Point::new(
            characters as f64 * CHARACTER.0 + 24.0,
            lines as f64 * CHARACTER.1 + 14.0,
        );
        let shape = ShapeKind::new_box(name);
        handles.insert(
            name,
            graph.add_node(Element::create_with_properties(
                shape,
                StyleAttr::simple(),
                direction,
                size,
                name,
            )),
        );
    }
    for (number, (from, to, label)) in edges.iter().enumerate() {
        graph.add_edge(
            Arrow::simple_with_properties(label, number.to_string()),
            *handles.get(from)?,
            *handles.get(to)?,
        );
    }
    let mut recorder = Recorder::default();
    graph.do_it(false, false, false, &mut recorder);
    Some(recorder)
}
