package main

import (
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/election"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// exceptions has what Kafka's tool prints for an election that is not possible.
// Scripts look for these names; the reason after them is ours.
var exceptions = map[string]string{
	preferred: "org.apache.kafka.common.errors.PreferredLeaderNotAvailableException",
	unclean:   "org.apache.kafka.common.errors.EligibleLeadersNotAvailableException",
}

// print prints the lines of Kafka's tool, and returns its error if an election was not possible.
func (p *program) print(results election.Results) error {
	if ids := results.With(election.Elected); len(ids) > 0 {
		p.Printf("Successfully completed leader election (%s) for partitions %s", p.electionType, spell.Some(ids, len(ids)))
	}
	if ids := results.With(election.NotNeeded); len(ids) > 0 && !p.all {
		p.Printf("Valid replica already elected for partitions %s", spell.Some(ids, len(ids)))
	}
	failed := 0
	for _, r := range results {
		if r.Outcome == election.NotPossible {
			p.Printf("Error completing leader election (%s) for partition: %s: %s: %s", p.electionType, r.ID(), exceptions[p.electionType], r.Reason)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d replica(s) could not be elected", failed)
	}
	return nil
}
