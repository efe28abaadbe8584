package programs_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

func TestDrainWithANewProcessForEachCall(t *testing.T) {
	c := usePrograms(t)
	// More moves than the window takes at once. Each is over 1 MiB, or it would take no place.
	c.CreateTopic(t, "drained", slices.Repeat([][]int32{{2, 0}, {1, 2}, {0, 1}}, 4))
	filled, writes := c.Fill(t, "drained", 1200, 16<<10), c.StartProducer(t, "drained")
	var calls []string
	kafkatest.Eventually(t, func() error {
		began := time.Now()
		out := kafkatest.Run(t, "drain", "-brokers", c.Addr(), "-broker", "2")
		t.Logf("%s: %s", time.Since(began).Round(time.Millisecond), strings.TrimSpace(out.Stdout))
		if calls = append(calls, out.Stdout); out.Code != 0 {
			return fmt.Errorf("not yet: %s", out.Want(t, 3))
		}
		return nil
	})
	wantIn(t, calls[0], "0 of 8 partitions done, 5 moving")
	wantEqual(t, "the last answer", calls[len(calls)-1], "broker 2 is empty\n")
	for i, list := range c.Replicas(t, "drained") {
		wantEqual(t, fmt.Sprint("brokers of partition ", i), slices.Sorted(slices.Values(list)), []int32{0, 1})
	}
	awaitThrottles(t, c, []string{"drained"})
	filled.Verify(t)
	writes.Verify(t)

	unknown := kafkatest.Run(t, "drain", "-brokers", c.Addr(), "-broker", "9")
	unknown.Want(t, 1)
	wantIn(t, unknown.Stderr, "broker 9")
}

func TestHealthServiceThroughAnOutage(t *testing.T) {
	c := usePrograms(t)
	c.CreateTopic(t, "watched", [][]int32{{2, 0}, {0, 1}})
	c.CreateTopic(t, "lonely", [][]int32{{2}})
	cmd := kafkatest.Command(t, "healthservice", "-brokers", c.Addr(), "-listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	_, url, found := strings.Cut(strings.TrimSpace(line), "serving on ")
	if !found {
		t.Fatalf("it began with %q", line)
	}
	await := func(path string, code int, lines ...string) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			resp, err := http.Get(url + path)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			if resp.StatusCode != code || slices.ContainsFunc(lines, func(l string) bool { return !strings.Contains(string(body), l) }) {
				return fmt.Errorf("want %d with %q, got %s:\n%s", code, lines, resp.Status, body)
			}
			return err
		})
	}

	await("/readyz", http.StatusOK, "yes")
	await("/metrics", http.StatusOK, "evenkeel_up 1", "evenkeel_brokers 3", `evenkeel_partitions{status="ok",topic="watched"} 2`)
	c.Stop(t, 2)
	await("/readyz", http.StatusServiceUnavailable, "watched-0", "lonely-0")
	await("/metrics", http.StatusOK, "evenkeel_brokers 2",
		`evenkeel_partitions{status="offline",topic="lonely"} 1`, `evenkeel_partitions{status="under-replicated",topic="watched"} 1`)
	c.Start(t, 2)
	await("/readyz", http.StatusOK, "yes")
	await("/metrics", http.StatusOK, `evenkeel_partitions{status="ok",topic="watched"} 2`, `evenkeel_partitions_wrong_leader{topic="watched"} 1`)
}
