// Time as an ordered signature, with macros for fields and programs that run in it.
// An action is a predicate or a macro over the time before it and the time after it.
module util/time

open util/ordering[Time]

sig Time {}

// The type of a field that has one value, or any number of them, at each time.
let dynamic[values] = values one -> Time
let dynamicSet[values] = values -> Time

// One action and then another.
let then[early, late, start, end] {
  some middle: Time | early[start, middle] and late[middle, end]
}

// `whileN` repeats `action` until `test` fails, which must be within N rounds.
let while = while3

let while0[test, action, start, end] { start = end and not test[start] }

let while1[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while0[test, action, middle, end]
  }
}

let while2[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while1[test, action, middle, end]
  }
}

let while3[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while2[test, action, middle, end]
  }
}

let while4[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while3[test, action, middle, end]
  }
}

let while5[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while4[test, action, middle, end]
  }
}

let while6[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while5[test, action, middle, end]
  }
}

let while7[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while6[test, action, middle, end]
  }
}

let while8[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while7[test, action, middle, end]
  }
}

let while9[test, action, start, end] {
  some middle: Time {
    test[start] implies action[start, middle] else middle = start
    while8[test, action, middle, end]
  }
}
