package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/evenkeel-kafka/evenkeel/examples/internal/scripttest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"kafka-leader-election": main}) }

func TestScripts(t *testing.T) { scripttest.Run(t) }
