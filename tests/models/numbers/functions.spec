// Nothing wraps but words, whichever way the arithmetic is spelt.
//! backends: auto
const byte: bits[8] = 200
const wide: bits[16] = 200

check Library { plus[100, 100] = 200 and 100.mul[100] = 10000 and negate[50] = -50 and rem[-7, 2] = -1 }
check Order { gt[100, 99] and larger[100, 99] = 100 and smaller[100, 99] = 99 and signum[-100] = -1 }
check Neighbours { 100.next = 101 and 100.prev = 99 }
check Extremes { max[10..100] = 100 and min[{ 30, 20 }] = 20 and min[30, 20] = 20 and max[30, 20] = 30 }
check Powers { abs[-20] = 20 and pow[2, 40] = 1099511627776 and (sum 1..100) = 5050 }
check Shifts { 1 << 10 = 1024 and 7 >> 1 = 3 and -7 >> 1 = -4 }
check Wraps { byte + 100 = 44 and -byte = 56 and byte << 1 = 144 and pow[byte, 2] = 64 }
check Widest { byte + wide = 400 }
check Bits { byte & 15 = 8 and bitor[byte, 1] = 201 and xor[byte, 255] = bitnot[byte] and xor[5, 3] = 6 }
check Columns { domain[1 -> 100 + 2 -> 200] = 1..2 and range[1 -> 100] + 1 = 101 }
