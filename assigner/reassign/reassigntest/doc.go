// Package reassigntest helps to test programs that use package reassign, with no
// broker.
//
// A [Cluster] is a simulated Kafka cluster to give to [reassign.New]. It is the
// simulation that the executor's own tests run on, and shares no logic with the
// executor. Nothing is copied until the test calls [Cluster.Tick], so a test decides
// what happens between any two steps:
//
//	cluster := reassigntest.NewCluster(snapshot)
//	ex := reassign.New(cluster, nil)
//	progress, err := ex.Step(ctx, plan, reassign.Options{})
//	cluster.StopBroker(3)
//	cluster.Tick()
//
// For a call that waits, such as [reassign.Executor.Apply], tick from
// [reassign.Options.OnEvent] or from another goroutine. Under testing/synctest the
// pauses between its steps take no time.
//
// [TestJournal] checks that a [reassign.Journal] of your own keeps the contract on
// which recovery from a crash depends.
package reassigntest
