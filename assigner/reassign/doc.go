// Package reassign carries a plan out on a cluster: throttled, a few moves at a
// time, and so that it can be resumed, cancelled and rolled back.
//
//	journal, err := reassign.NewFileJournal("")
//	…
//	ex := reassign.New(reassign.Brokers(client), journal)
//	result, err := ex.Assign(ctx, snapshot, assigner.Options{})
//	…
//	progress, err := ex.Apply(ctx, result.Plan, reassign.Options{})
//
// If the program dies at any moment, run it again with the same plan and journal.
// It carries on, and puts every setting back as it was.
//
// # Runs and steps
//
// A run is a plan that is being carried out, and a cluster has one at a time. The
// unit of work is [Executor.Step], which returns within seconds and leaves no
// goroutine behind:
//
//	load the state → read the cluster → decide → save → send requests → save
//
// Each change is in the [Journal] before it is made, and whether a move has ended
// is read from the cluster. So any process can make the next step. Only three ways
// out of trouble go ahead when the journal cannot be written: [Executor.UndoCuts],
// [Executor.ClearThrottles], and cancelling moves that no run knows.
//
//	To                      Wait for the end    One step       See what it would do
//	carry a plan out        Apply               Step           Check
//	stop running moves      Cancel              CancelStep     CheckCancel
//	go back to the start    Rollback            RollbackStep   CheckRollback
//	empty a broker          Drain               DrainStep
//	take leaders off        Demote              DemoteStep     DemoteOptions.DryRun
//	give leaders back       Restore             RestoreStep    DemoteOptions.DryRun
//
// A program that can wait calls the first column. A controller calls the second, and
// comes back after [Progress.RetryAfter]. [Executor.Start] and [Executor.Settle]
// submit now and clean up later, as Kafka's own tool does.
//
// # The phases of a move
//
// A move is one partition's change. It is in exactly one phase:
//
//	           room in the window,               the cluster
//	           and its checks pass               has it
//	Waiting ───────────────────────► Submitted ─────────────► Running ──► Ended
//	  │ ▲                             │ │  ▲ │                   │          ▲
//	  │ └──── it never arrived ───────┘ │  │ └───── cancel ───┐  │ cancel   │
//	  │                   no throttle ┌─┘  │                  ▼  ▼          │
//	  │ a check that may pass later   ▼    │ it passes      Reverting ──────┘
//	  └─────────────────────────► Deferred ┘
//
// A move can also end from Waiting, Deferred or Submitted: when it is in place
// already, fails a check for good, is refused, or is cancelled before it starts. One
// that is running when its run begins goes straight from Waiting to Running.
//
// The window is the limit on moves that copy at one time; see [Options.MaxMoves].
// A move is throttled before it is submitted, and until it has ended. While it is Running it copies, then gets
// the order of its replicas, then its leader. While it is Reverting, Kafka has dropped
// its new replicas and it gets its original order back. [Progress] counts the first
// two phases as Waiting, and the next three as Moving.
//
// A broker's metadata can trail the controller's. So a move that has started, and
// looks cancelled or changed by someone else, ends only once it has looked so for ten
// seconds and three steps.
//
// # When a broker dies
//
// A move whose target is down does not start. It stays Waiting, and others pass it.
// One that was Running stays so, with its throttle and its place in the window, and
// an [EventStalled] names the broker. If the broker returns, both go on. If not,
// Apply gives up with [ErrStalled] once nothing at all has advanced for
// [Options.StallTimeout], and the run stays in the journal, to be resumed or
// cancelled. A rate that could not be taken off the dead broker is listed in
// [Progress.Unrestored], and the next Apply, Cancel or Settle after its return
// puts it back.
//
// # Errors
//
// A call's error says that it failed, or that its run ended with something undone.
// Test it with [errors.Is] against the errors of this package. Bad input matches
// [partitions.ErrInvalid], and then nothing was changed. Each partition has a
// [Result] with a [Cause]. Calls that wait try again after a failure of the cluster
// or the journal, once one step has succeeded.
//
// # Journals
//
// A [TopicJournal] keeps runs in the cluster, where every machine finds them. A
// [FileJournal] keeps them on one machine, and [FindJournal] chooses between the two
// as evenkeel's programs do. A [MemoryJournal] ends with its process, so it suits
// tests. For any other store, implement the two methods of [Journal]. Package
// reassigntest has a test for those, and a simulated cluster.
//
// While one process applies a run, others may call [Executor.Status],
// [Executor.SetThrottle], [Executor.Cancel] and [Executor.Demote].
package reassign
