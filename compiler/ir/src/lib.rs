//! Invar's word-level IR: the graph, its builder and the problems that back ends answer.
