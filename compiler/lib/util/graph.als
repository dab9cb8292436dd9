// Shapes that a graph over all of `node` can have.
module util/graph[node]

open util/relation as rel

pred undirected[edges: node -> node] { rel/symmetric[edges] }
pred noSelfLoops[edges: node -> node] { rel/irreflexive[edges] }

// Every node can be reached from `root`.
pred rootedAt[edges: node -> node, root: node] { node in root.*edges }

pred stronglyConnected[edges: node -> node] { all start: node | rootedAt[edges, start] }
pred weaklyConnected[edges: node -> node] { stronglyConnected[edges + ~edges] }

// One cycle through every node.
pred ring[edges: node -> node] {
  stronglyConnected[edges]
  all n: node | one n.edges
}

pred dag[edges: node -> node] { rel/acyclic[edges, node] }

// Edges lead from parents to children.
pred forest[edges: node -> node] {
  dag[edges]
  all child: node | lone edges.child
}

pred tree[edges: node -> node] {
  forest[edges]
  lone top: node | no edges.top
}

pred treeRootedAt[edges: node -> node, root: node] { forest[edges] and rootedAt[edges, root] }

fun roots[edges: node -> node]: set node { node - node.^edges }
fun leaves[edges: node -> node]: set node { node - ^edges.node }
fun innerNodes[edges: node -> node]: set node { node - leaves[edges] }
