sig Leg {}
run Table { #Leg = 4 } //~ failed //~ why: the default scope: 3 Leg
