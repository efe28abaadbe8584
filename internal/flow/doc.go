// Package flow places the replicas of a model, or leaderships, exactly. It is behind
// the count balances and demotion; docs/assigner.md gives the method and its proof.
//
// The problem is a minimum-cost flow with convex costs,
//
//	item -> (item, rack) -> (topic, broker) -> broker -> sink
//
// solved by the primal-dual method. That graph is never built whole. Topics affect each
// other only through the brokers' totals, so the solver keeps one potential for each
// broker, and looks at one topic's residual graph at a time.
//
//   - A [problem] is the partitions as items, in groups by topic, and a [placement] is the flow.
//   - A [graph] is the residual graph of one group. [labels] are the shortest distances
//     in it, and a [pathSearch] finds and augments its paths.
//   - A [network] has the potentials and excesses. Its workers visit the groups.
//   - A [router] finds paths through several groups, and raises the potentials.
//   - [level] finds the most even totals, which become [quotas].
//   - A [solver] runs the phases in order. Start reading there.
//
// The invariant is that no path within a group has a negative reduced cost. Once the
// quotas are met, the potentials prove that the placement is optimal.
package flow
