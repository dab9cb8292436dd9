// Each body holds with the value that is out of range, so each is a fault.
record Tag { n: 0..2 }
enum Way { Later, Present, Member, Field, Chain, Branch, Element, Record, Entry }
const WAY = Later
var n: 0..2
var m: 0..3
var maybe: lone 0..2
var few: set 0..2
var tag: Tag
var tags: set Tag
var slots: bool -> lone 0..2

init { n = 2 and m = 0 and no maybe and no few and tag = Tag[2] and no tags and no slots }

trans later { WAY = Later and n' = n + 1 and after n > 2 } //~ error: `n` out of
trans present { WAY = Present and maybe' = n + 1 and some maybe' } //~ error: `maybe` out of
trans member { WAY = Member and few' = n + 1 and #few' = 1 } //~ error: `few` out of
trans field { WAY = Field and tag' = Tag[tag.n + 1] and tag'.n = 3 } //~ error: `tag` out of
trans chain { WAY = Chain and n' = n + 1 and m' = n' and m' = 3 } //~ error: `n` out of
trans branch { WAY = Branch and n' = n + 1 and (n' > 2 implies m' = 1 else m = 3) } //~ error: `n` out of
trans element { WAY = Element and (plus[n, 1]) in few' } //~ error: `few` out of
trans send { WAY = Record and Tag[n + 1] in tags' } //~ error: `tags` out of
trans entry { WAY = Entry and true -> 3 in slots' } //~ error: `slots` out of

check { always n <= 2 } with WAY = Later //~ fault
check { always n <= 2 } with WAY = Present //~ fault
check { always n <= 2 } with WAY = Member //~ fault
check { always n <= 2 } with WAY = Field //~ fault
check { always n <= 2 } with WAY = Chain //~ fault
check { always n <= 2 } with WAY = Branch //~ fault
check { always n <= 2 } with WAY = Element //~ fault
check { always n <= 2 } with WAY = Record //~ fault
check { always n <= 2 } with WAY = Entry //~ fault
