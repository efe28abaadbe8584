package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// runner is a place where one cluster's JVMs run.
type runner interface {
	fmt.Stringer

	// open prepares for nodes whose files are under dir. The watchdog removes
	// whatever it and start create.
	open(ctx context.Context, dir string, w *watchdog) error

	// start runs mainClass on n's configuration file.
	start(ctx context.Context, n *node, mainClass string, flags []string) (jvm, error)

	// command returns the command line that runs a tool, which reaches the
	// brokers by the same addresses as the test does.
	command(flags []string, mainClass string, args ...string) []string

	identity() string            // changes with the JVM and the jars
	bindHost() string            // where nodes listen
	peerHost(name string) string // how nodes reach the named one
}

// jvm is one run of a node.
type jvm interface {
	stop(ctx context.Context, graceful bool) error // waits for the exit
	freeze(ctx context.Context, on bool) error
	exited() bool
	log() string
}

var errUnavailable = errors.New("no way to run Kafka: install Docker, or a JDK 17 or later and Maven")

func newRunner(ctx context.Context, version string) (runner, error) {
	switch mode := os.Getenv("EVENKEEL_KAFKA"); mode {
	case "image":
		return newContainerRunner(ctx, version, officialImage)
	case "built":
		return newContainerRunner(ctx, version, builtImage)
	case "process":
		return newProcessRunner(ctx, version)
	case "":
	default:
		return nil, fmt.Errorf("EVENKEEL_KAFKA is %q; want image, built or process", mode)
	}
	// Kafka's tools need the docker client, and the nodes need their files at the
	// same paths inside as outside.
	if _, err := exec.LookPath("docker"); err == nil && runtime.GOOS != "windows" {
		for _, source := range []imageSource{officialImage, builtImage} {
			if r, err := newContainerRunner(ctx, version, source); err == nil {
				return r, nil
			}
		}
	}
	return newProcessRunner(ctx, version)
}

// nodeFlags favour a quick start and a small footprint over peak speed. Logging
// is set for both of the back ends that the jars may hold.
func nodeFlags() []string {
	return []string{
		"-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
		"-Dorg.slf4j.simpleLogger.showThreadName=false",
		"-Dorg.slf4j.simpleLogger.showShortLogName=true",
		"-Dorg.apache.logging.log4j.level=INFO",
	}
}

// toolFlags leave the compilers as Kafka's scripts do, since benchmarks compare
// against the tools.
func toolFlags() []string {
	return []string{"-Xmx512m", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}
}
