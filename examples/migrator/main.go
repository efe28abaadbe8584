// Migrator moves topics to other brokers with the flags and prompts of djmgit's
// Migrator. It keeps one current plan, to list, edit, deploy and verify.
//
//	migrator -z zk-1 -t orders -b 3,4
//	migrator -z zk-1 -d
//	migrator -z zk-1 -v
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/familiar"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

const help = `Usage: migrator [options]

Plan the fewest moves that put topics on the given brokers, and open the plan in the
editor. It is kept as the current plan. A missing address, brokers or topics are asked for.

  migrator -z zk-1 -t orders -b 3,4
  migrator -l
  migrator --bootstrap-server localhost:9092 -d
  migrator --bootstrap-server localhost:9092 -v`

type program struct {
	*familiar.Command
	brokers, topics, topicsFile, filter string
	ignoreRacks                         bool
	path                                string // of the current plan
}

func main() {
	p := program{Command: familiar.New("migrator", help, "zookeeper", "z")}
	p.Flags.StringVarP(&p.brokers, "brokers", "b", "", "put the replicas on the brokers with these `IDS`")
	p.Flags.StringVarP(&p.topics, "topics", "t", "", "move these topics, as `A,B`")
	p.Flags.StringVarP(&p.topicsFile, "topics-file", "k", "", "move the topics in a `FILE`, one to a line")
	p.Flags.BoolP("all", "a", false, "move all topics")
	p.Flags.StringVarP(&p.filter, "filter", "f", "", "move only the topics in whose name `REGEX` is found")
	p.Flags.BoolVar(&p.ignoreRacks, "ignore-racks", false, "plan as if no broker had a rack")
	p.Flags.BoolP("edit", "e", false, "edit the current plan")
	p.Flags.BoolP("list", "l", false, "print the current plan as a table")
	p.Flags.BoolP("list-json", "j", false, "print the current plan as Kafka's JSON")
	p.Flags.BoolP("deploy", "d", false, "start the moves of the current plan")
	p.Flags.BoolP("verify", "v", false, "tell how far they are")
	p.Flags.BoolP("clean", "c", false, "forget the current plan")
	p.Flags.StringP("kafkapath", "p", "", "a `DIR` that is not needed: no script of Kafka's is run")
	os.Exit(p.Main(os.Args[1:], p.run))
}

func (p *program) run(ctx context.Context) error {
	action, err := p.OneOf("edit", "list", "list-json", "deploy", "verify", "clean")
	if err != nil {
		return err
	}
	dir, err := p.StatePath()
	if err != nil {
		return err
	}
	p.path = filepath.Join(dir, "migrator", "plan.json")
	if p.Source.SnapshotFile == "-" || p.topicsFile == "-" {
		return cli.Invalidf("standard input is for the prompts and the editor; name a file")
	}
	switch action {
	case "":
		return p.generate(ctx)
	case "clean":
		return p.clean()
	}
	// The plan that is kept may be for other topics than the ones that these name.
	for _, flag := range []string{"brokers", "topics", "topics-file", "all", "filter"} {
		if p.Flags.Changed(flag) {
			p.Warnf("--%s is for a new plan, and has no effect on --%s", flag, action)
		}
	}
	if _, err := os.Stat(p.path); errors.Is(err, fs.ErrNotExist) {
		return cli.Invalidf("no plan present; make one with: migrator -t TOPICS -b BROKERS")
	}
	if action == "edit" {
		_, err := p.EditPlan(ctx, p.path, p.path)
		return err
	}
	plan, err := p.LoadPlan(ctx, p.path)
	for i := range plan.Partitions {
		plan.Partitions[i].Line = 0 // of a file that the user never sees
	}
	switch {
	case err != nil:
		return err
	case action == "list":
		p.printTable(plan)
		return nil
	case action == "list-json":
		return p.printJSON(plan)
	}
	if err := p.askAddress(ctx); err != nil {
		return err
	}
	if err := p.NeedCluster(true); err != nil {
		return err
	}
	if action == "deploy" {
		return p.deploy(ctx, plan)
	}
	return p.verify(ctx, plan)
}

func (p *program) generate(ctx context.Context) error {
	opts := assigner.Options{IgnoreRacks: p.ignoreRacks}
	selection, err := p.OneOf("topics", "topics-file", "all")
	if err != nil {
		return err
	}
	if p.filter != "" {
		opts.Match, err = regexp.Compile(p.filter)
		if err != nil {
			return cli.Invalidf("--filter: %w", err)
		}
	}
	if err := p.askAddress(ctx); err != nil {
		return err
	}
	if err := p.ask(ctx, &p.brokers, "Brokers (separated by comma) : ", "--brokers"); err != nil {
		return err
	}
	switch {
	case selection == "topics-file":
		opts.Topics, err = p.LoadTopics(ctx, p.topicsFile)
	case selection == "topics" || selection == "" && p.filter == "":
		err = p.ask(ctx, &p.topics, "Topics to move (separated by comma) : ", "--topics, --topics-file or --all")
		opts.Topics = familiar.List(p.topics)
	}
	if err != nil {
		return err
	}
	snap, err := p.SnapshotToPlan(ctx, partitions.PartSizes)
	if err != nil {
		return err
	}
	opts.Brokers, err = cli.FindBrokers(snap, familiar.List(p.brokers))
	if err != nil {
		return err
	}
	proposal, err := p.Propose(ctx, snap, opts)
	if errors.Is(err, assigner.ErrMixedRacks) {
		return fmt.Errorf("%w with --ignore-racks", err)
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(p.path), 0o700); err != nil {
		return err
	}
	if err := cli.SavePlan(p.path, proposal.Proposed); err != nil {
		return err
	}
	p.Infof("It is now the current plan: migrator -l shows it, and migrator -d deploys it.")
	if p.CanEdit() {
		if _, err := p.EditPlan(ctx, p.path, p.path); err != nil {
			return err
		}
	}
	return proposal.Partial
}

func (p *program) deploy(ctx context.Context, plan partitions.Plan) error {
	p.Printf("Using the following Plan\n")
	p.printTable(plan)
	p.Printf("")
	if err := p.printJSON(plan); err != nil {
		return err
	}
	if err := p.Start(ctx, plan, p.Options(), func(reassign.Preview) {}); err != nil {
		return err
	}
	p.Printf("\nPlan executed successfully!\nPlease execute migrator -v to verify reassignment")
	return nil
}

func (p *program) verify(ctx context.Context, plan partitions.Plan) error {
	ex, err := p.Executor(ctx)
	if err != nil {
		return err
	}
	results, err := ex.Settle(ctx, plan, p.Options())
	if results != nil {
		p.PrintStatus(plan, results)
	}
	return err
}

func (p *program) clean() error {
	if err := os.Remove(p.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p.Printf("Existing reassignment data cleaned")
	return nil
}

func (p *program) printJSON(plan partitions.Plan) error {
	var text bytes.Buffer
	err := json.Indent(&text, familiar.JSON(plan, true), "", "  ")
	p.Printf("%s", &text)
	return err
}

func (p *program) printTable(plan partitions.Plan) {
	rows := [][4]string{{"Topic", "Partition", "Replicas", "Log Dirs"}}
	for _, c := range plan.Partitions {
		rows = append(rows, [4]string{c.Topic, strconv.Itoa(int(c.Partition)), spell.IDs(c.Replicas), strings.Join(familiar.LogDirs(c), ",")})
	}
	var widths [4]int
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	border := "+"
	for _, width := range widths {
		border += strings.Repeat("-", width+2) + "+"
	}
	p.Printf("%s", border)
	for i, row := range rows {
		p.Printf("| %-*s | %*s | %-*s | %-*s |", widths[0], row[0], widths[1], row[1], widths[2], row[2], widths[3], row[3])
		if i == 0 {
			p.Printf("%s", strings.ReplaceAll(border, "-", "="))
		} else {
			p.Printf("%s", border)
		}
	}
}
