// Division goes towards zero, and a remainder has the sign of the dividend.
one sig Frost { degrees: one Int }
fact { Frost.degrees = -7 }
check { div[Frost.degrees, 3] = -2 and rem[Frost.degrees, 3] = -1 and div[Frost.degrees, -3] = 2 } expect 0
