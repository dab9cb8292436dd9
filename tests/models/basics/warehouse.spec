open std/matrix[Cell]

matrix Cell = """
######
#    #
#@$ .#
######
"""
const Floor = Cell - Cell["#"]

var worker: Floor
var load: set Floor

init { worker = Cell["@"] and load = Cell["$"] }

trans walk[d: Direction] { worker' = worker.step[d] - load }

trans push[d: Direction] {
  let near = worker.step[d] & load, far = near.step[d] & (Floor - load) {
    some far
    worker' = near
    load' = load - near + far
  }
}

reach Stored { load = Cell["."] } expect 2 moves //~ report: #  @*#
