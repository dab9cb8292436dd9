open util/ordering[A]
enum Hue { Green }
sig A { f: Hue }
sig A1, A2 extends A {}
reach {} for 2 A, exactly 1 A1, 1 A2 distinct f expect 4 instances
