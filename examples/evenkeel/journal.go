package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

func newJournalCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "journal",
		Short: "Keep the journal in the cluster, where every machine finds it",
		Long: `The journal holds the unfinished run, the settings to put back, and the demoted brokers.
It is in the state directory until 'journal init' moves it into the topic ` + reassign.JournalTopic + `.
From then on, every command on every machine uses the topic.

--local-journal makes a command use the state directory all the same. Use it to finish or
cancel what a local journal still holds, and to repair a cluster whose journal is offline.
Such a command does not see the cluster's run, and does not take its lease.`,
		Example: `  evenkeel journal init --broker-addr localhost:9092`,
	}
	var yes bool
	create := &cobra.Command{
		Use:   "init",
		Short: "Create the journal's topic, and move this machine's journal into it",
		Long: `Create the topic ` + reassign.JournalTopic + `, and move this machine's journal for the cluster into it.
Do it while nobody is applying a plan. It may be repeated, and replaces nothing.`,
		Example: `  evenkeel journal init --broker-addr localhost:9092`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.initJournal(cmd.Context()) },
	}
	create.Flags().BoolVarP(&yes, "yes", "y", false, "accepted for scripts; this command does not ask")
	cmd.AddCommand(create)
	return cmd
}

func (a *app) initJournal(ctx context.Context) error {
	client, err := a.Client()
	if err != nil {
		return err
	}
	var local reassign.Journal
	if files, err := a.LocalJournal(); err == nil { // with no place for one, there is nothing to move
		local = files
	}
	result, err := reassign.NewTopicJournal(client).Init(ctx, local)
	if err != nil {
		return withAdvice(a.Explain(err))
	}
	if result.Created {
		a.Infof("Created topic %s with the replicas %s.", reassign.JournalTopic, spell.IDs(result.Replicas))
	} else {
		a.Infof("Topic %s exists already.", reassign.JournalTopic)
	}
	if result.Carried > 0 {
		a.Infof("Moved %s of this machine's journal into it.", render.Count(result.Carried, "document"))
	}
	if len(result.Replicas) < 3 {
		a.Warnf("it has only %s; once three brokers are up, raise its replication factor to 3 and its min.insync.replicas to 2", render.Count(len(result.Replicas), "replica"))
	}
	if a.json() {
		err = a.PrintJSON(result)
	}
	if len(result.Left) > 0 {
		err = errors.Join(err, fmt.Errorf("the local journal keeps %s, since the cluster's journal already has its own; finish or cancel the local work with --local-journal", strings.Join(result.Left, " and ")))
	}
	return err
}
