package kafkatest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// toolClasses maps the scripts in Kafka's bin directory to their main classes.
var toolClasses = map[string]string{
	"kafka-acls":                "org.apache.kafka.tools.AclCommand",
	"kafka-configs":             "kafka.admin.ConfigCommand",
	"kafka-consumer-perf-test":  "org.apache.kafka.tools.ConsumerPerformance",
	"kafka-leader-election":     "org.apache.kafka.tools.LeaderElectionCommand",
	"kafka-log-dirs":            "org.apache.kafka.tools.LogDirsCommand",
	"kafka-producer-perf-test":  "org.apache.kafka.tools.ProducerPerformance",
	"kafka-reassign-partitions": "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
	"kafka-topics":              "org.apache.kafka.tools.TopicCommand",
}

// Tool runs one of Kafka's own tools, such as "kafka-topics", to its end. The
// arguments must name the cluster, and any file in them must lie in a
// t.TempDir or in [Cluster.Dir].
func (c *Cluster) Tool(t testing.TB, name string, args ...string) Output {
	t.Helper()
	return c.ToolWith(t, nil, name, args...)
}

// ToolWith is [Cluster.Tool] with flags for Java, as KAFKA_OPTS would give them.
func (c *Cluster) ToolWith(t testing.TB, javaFlags []string, name string, args ...string) Output {
	t.Helper()
	argv := c.toolCommand(t, javaFlags, name, args...)
	return Exec(t, exec.CommandContext(t.Context(), argv[0], argv[1:]...))
}

// ToolPath returns a shell script that does what [Cluster.Tool] does.
func (c *Cluster) ToolPath(t testing.TB, name string) string {
	t.Helper()
	script := "#!/bin/sh\nexec"
	for _, word := range c.toolCommand(t, nil, name) {
		script += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(script+" \"$@\"\n"), 0o700); err != nil {
		t.Fatalf("kafkatest: %v", err)
	}
	return path
}

func (c *Cluster) toolCommand(t testing.TB, javaFlags []string, name string, args ...string) []string {
	t.Helper()
	class, ok := toolClasses[name]
	if !ok {
		t.Fatalf("kafkatest: unknown tool %q", name)
	}
	return c.runner.command(javaFlags, class, args...)
}
