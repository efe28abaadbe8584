// Package run decides what a step does. It has no context, clock, journal or
// cluster, and never changes its input.
//
// [Next] takes the [State] and an [Observation], and returns a [Ready]. The caller
// must then do these things, in this order:
//
//  1. If Ready has a Query, add its answer to the observation and call Next again,
//     with the same state. That happens at most four times.
//  2. Save the deferred orders and the new state. If that fails, do nothing more.
//  3. Send each request, as [Ready.Due] trims it, and keep the answers.
//  4. Give the answers to [Advance], and save the state that it returns.
//
// A process may die at any point of that. So a saved state never relies on a
// request having arrived, and the next observation tells whether it has.
//
// Each move of a run is in one [Phase]. [NewDraft] turns a plan into a run.
package run
