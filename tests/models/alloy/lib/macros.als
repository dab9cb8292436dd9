private let twice[r] = r.r
