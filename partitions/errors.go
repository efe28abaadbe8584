package partitions

import "github.com/evenkeel-kafka/evenkeel/internal/invalid"

// ErrInvalid is matched by every error in this module that bad input causes: a
// malformed file, an unknown topic, a request that no cluster could satisfy.
// Nothing was changed, and trying again will not help.
var ErrInvalid = invalid.Err
