// Package schedule holds the part of a run that never changes: its moves, in the
// order in which they are to start. The rest of the executor names a move by its
// position in the schedule.
package schedule
