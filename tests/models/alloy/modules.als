// Modules may take each other's signatures, and share one that they both open.
//! backends: auto
open lib/left[Right]
open lib/right[Left]

check OneInstance { common = Shared }
check Crossed { Left.to in Right and Right.to in Left }
