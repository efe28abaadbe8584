package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/clustergen"
	"github.com/evenkeel-kafka/evenkeel/partitions"
	"github.com/evenkeel-kafka/evenkeel/partitions/files"
)

// runs is how often each thing is timed. The best time counts.
const runs = 3

var timedShapes = slices.Concat(clustergen.Large, clustergen.Hard, clustergen.LargeBusy)

func speed(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cli, file := filepath.Join(dir, "evenkeel.exe"), filepath.Join(dir, "cluster.json")
	if _, err := process(ctx, "go", "build", "-o", cli, "./examples/evenkeel"); err != nil {
		return err
	}
	fmt.Println("| Cluster | Balance | Decode | Plan | Ratio | Peak memory | Ratio of elapsed times |\n|---|---|---:|---:|---:|---:|---:|")
	for _, shape := range timedShapes {
		// A child's peak memory starts at its parent's, so this process stays small.
		if _, err := process(ctx, self, "write", shape.Name, file); err != nil {
			return err
		}
		balances := []string{"brokers"}
		switch {
		case shape.Name == "grow-200k":
			balances = append(balances, "topics", "none", "disk")
		case shape.Traffic:
			balances = []string{"load"}
		}
		for _, balance := range balances {
			args := []string{"plan", "--snapshot", file, "--output", "json", "--balance", balance}
			for _, id := range shape.Remove {
				args = append(args, "--remove", fmt.Sprint(id))
			}
			decodes, plans := usage{processor: time.Hour, elapsed: time.Hour}, usage{processor: time.Hour, elapsed: time.Hour}
			for range runs {
				read, readErr := process(ctx, self, "decode", file)
				planned, err := process(ctx, cli, args...)
				if err := errors.Join(readErr, err); err != nil {
					return err
				}
				decodes, plans = decodes.with(read), plans.with(planned)
			}
			read, took := decodes.processor.Seconds(), plans.processor.Seconds()
			fmt.Printf("| %s | `%s` | %.2f s | %.2f s | %.1f | %d MiB | %.1f |\n",
				shape.Name, balance, read, took, took/read, plans.memory>>20, plans.elapsed.Seconds()/decodes.elapsed.Seconds())
		}
	}
	return nil
}

// A usage is what a process took.
type usage struct {
	processor, elapsed time.Duration
	memory             int64 // at its peak, in bytes
}

// with returns the best times and the worst memory of two runs.
func (u usage) with(other usage) usage {
	return usage{min(u.processor, other.processor), min(u.elapsed, other.elapsed), max(u.memory, other.memory)}
}

// process runs a program to its end.
func process(ctx context.Context, name string, args ...string) (usage, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	return usage{state.UserTime() + state.SystemTime(), time.Since(start), peakMemory(state)}, nil
}

func write(name, path string) error {
	at := slices.IndexFunc(timedShapes, func(sh clustergen.Shape) bool { return sh.Name == name })
	if at < 0 {
		return fmt.Errorf("no cluster shape %q", name)
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(files.WriteSnapshot(f, timedShapes[at].Snapshot(1)), f.Close())
}

// decode is the baseline: the standard library reads the file, and nothing else happens.
func decode(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, new(partitions.Snapshot))
}
