// Properties of binary relations. Where a set is given, they speak of its atoms only.
module util/relation

fun dom[r: univ -> univ]: set r.univ { r.univ }
fun ran[r: univ -> univ]: set univ.r { univ.r }

// How many images each source has.
pred total[r: univ -> univ, sources: set univ] { all source: sources | some source.r }
pred functional[r: univ -> univ, sources: set univ] { all source: sources | lone source.r }
pred function[r: univ -> univ, sources: set univ] { all source: sources | one source.r }

// How many sources each image has.
pred surjective[r: univ -> univ, images: set univ] { all image: images | some r.image }
pred injective[r: univ -> univ, images: set univ] { all image: images | lone r.image }
pred bijective[r: univ -> univ, images: set univ] { all image: images | one r.image }

pred bijection[r: univ -> univ, sources, images: set univ] { function[r, sources] and bijective[r, images] }

pred reflexive[r: univ -> univ, atoms: set univ] { atoms <: iden in r }
pred irreflexive[r: univ -> univ] { no r & iden }
pred symmetric[r: univ -> univ] { r = ~r }
pred antisymmetric[r: univ -> univ] { r & ~r in iden }
pred transitive[r: univ -> univ] { r.r in r }
pred acyclic[r: univ -> univ, atoms: set univ] { no atom: atoms | atom in atom.^r }

// Any two different atoms are related one way or the other.
pred complete[r: univ -> univ, atoms: univ] { all disj a, b: atoms | a -> b in r + ~r }

pred preorder[r: univ -> univ, atoms: set univ] { reflexive[r, atoms] and transitive[r] }
pred equivalence[r: univ -> univ, atoms: set univ] { preorder[r, atoms] and symmetric[r] }
pred partialOrder[r: univ -> univ, atoms: set univ] { preorder[r, atoms] and antisymmetric[r] }
pred totalOrder[r: univ -> univ, atoms: set univ] { partialOrder[r, atoms] and complete[r, atoms] }
