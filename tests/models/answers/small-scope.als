sig Leg {}
run Table { #Leg = 4 } //~ failed //~ why: the scope: 3 Leg
