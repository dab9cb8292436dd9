// As in Alloy, `private` does not hide a macro.
open lib/macros

sig A { r: set A }

check { twice[r] in ^r and macros/twice[r] = r.r } expect 0
