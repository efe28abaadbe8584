// Package moves has the benchmarks of the executor's pace, on real brokers. Their
// commands and results are in docs/performance.md.
package moves
