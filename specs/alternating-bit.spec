// The alternating-bit protocol delivers N messages in order over two queues that lose what they like.
// The sender repeats a message until it is acknowledged; one bit tells a new message from a repeat.
const N = 3
const CAPACITY = 2
const REORDER = false

type Bit = 0..1
type Message = 0..N-1
record Frame { bit: Bit, message: Message }

var frames: seq[CAPACITY] Frame
var acks: seq[CAPACITY] Bit
var acknowledged: 0..N // by the sender's count
var delivered: seq[N + 1] Message

fun sendersBit: Bit { acknowledged % 2 }
fun receiversBit: Bit { #delivered % 2 }

init { no frames and no acks and acknowledged = 0 and no delivered }

fair trans send {
  acknowledged < N and #frames < CAPACITY
  frames' = frames.add[Frame[sendersBit, acknowledged]]
}

strong fair trans receive {
  some frames and frames' = frames.rest
  frames.first.bit = receiversBit implies delivered' = delivered.add[frames.first.message]
}

// The receiver repeats the bit of the last message that it took.
fair trans acknowledge { #acks < CAPACITY and acks' = acks.add[1 - receiversBit] }

strong fair trans hear {
  some acks and acks' = acks.rest
  acks.first = sendersBit implies acknowledged' = acknowledged + 1
}

trans loseFrame[i: 0..CAPACITY-1] { i < #frames and frames' = frames.delete[i] }
trans loseAck[i: 0..CAPACITY-1] { i < #acks and acks' = acks.delete[i] }
trans overtake { REORDER and #frames > 1 and frames' = frames.rest.add[frames.first] }

pred inOrder { always all i: delivered.inds | delivered[i] = i }

check InOrder { inOrder }
check AllDelivered { eventually #delivered = N }

// One bit is not enough if frames can overtake each other.
check Reordered { inOrder } with REORDER = true expect 1
