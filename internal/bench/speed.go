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
	if _, _, err := process(ctx, "go", "build", "-o", cli, "./examples/evenkeel"); err != nil {
		return err
	}
	fmt.Println("| Cluster | Balance | Decode | Plan | Ratio | Peak memory |\n|---|---|---:|---:|---:|---:|")
	for _, shape := range timedShapes {
		// A child's peak memory starts at its parent's, so this process stays small.
		if _, _, err := process(ctx, self, "write", shape.Name, file); err != nil {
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
			var decodes, plans []time.Duration
			var peak int64
			for range runs {
				read, _, readErr := process(ctx, self, "decode", file)
				took, memory, err := process(ctx, cli, args...)
				if err := errors.Join(readErr, err); err != nil {
					return err
				}
				decodes, plans, peak = append(decodes, read), append(plans, took), max(peak, memory)
			}
			read, took := slices.Min(decodes).Seconds(), slices.Min(plans).Seconds()
			fmt.Printf("| %s | `%s` | %.2f s | %.2f s | %.1f | %d MiB |\n", shape.Name, balance, read, took, took/read, peak>>20)
		}
	}
	return nil
}

// process runs a program, and returns its wall time and peak memory in bytes.
func process(ctx context.Context, name string, args ...string) (time.Duration, int64, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return time.Since(start), peakMemory(cmd.ProcessState), nil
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
