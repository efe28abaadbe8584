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
//   - A [pathTree] finds paths through several groups. A [router] augments them, and raises the potentials.
//   - [level] finds the most even totals, which become [quotas].
//   - A [solver] runs the phases in order. Start reading there.
//
// The invariant is that no path within a group has a negative reduced cost. Once the
// quotas are met, the potentials prove that the placement is optimal.
//
// # Why it is fast
//
//   - A topic's graph has brokers as its nodes and bits as its arcs. Topics of one partition
//     are visited in bulk.
//   - With many topics on the same brokers, the first potentials come from solving a sample of one in
//     eight. Otherwise the topics' evenness is counted in coarse steps first, and then at ever finer scales.
//   - Most of a maximum flow is diffusion: each topic moves what it can to brokers with less excess.
//     Only the rest needs a search for paths through several topics.
//   - For even brokers, levelling treats all partitions of one rule as one.
//   - Four workers visit topics side by side. Each has its own topics and its own part of each excess,
//     so the plan is the same on any number of cores.
package flow
