sig Person {
  boss: one Person, //~ why: the multiplicity of `boss`
  friends: set Person
}
fact { friends = ~friends }
fact {
  some Person //~ why: this fact
  no p: Person | p in p.^boss //~ why: this fact
}
check Nonsense { no Person } //~ vacuous //~ warning: vacuous
