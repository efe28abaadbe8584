package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/kafkatest"
)

// A control stops, starts and adds brokers on request, so that a script can too.
type control struct {
	act  func(ctx context.Context, action string, b kafkatest.Broker) error
	busy sync.Mutex
}

// handler serves POST /ACTION/ID, and answers once the other brokers have noticed.
// The work ends with ctx, and not with the request, so none is left half done.
func (c *control) handler(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{action}/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseUint(r.PathValue("id"), 10, 31)
		if err != nil {
			http.Error(w, fmt.Sprintf("%q is no broker id", r.PathValue("id")), http.StatusBadRequest)
			return
		}
		broker := kafkatest.Broker{ID: int32(id), Rack: []string{"az-a", "az-b", "az-c"}[id%3]}
		c.busy.Lock()
		defer c.busy.Unlock()
		err = ctx.Err()
		if err == nil {
			err = c.act(ctx, r.PathValue("action"), broker)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		fmt.Fprintln(w, "done")
	})
	return http.NewCrossOriginProtection().Handler(mux) // no web page may do this
}

// serve listens on loopback. Call stop after ctx has ended; it waits for the request in hand.
func (c *control) serve(ctx context.Context) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: c.handler(ctx), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return "http://" + listener.Addr().String(), func() {
		_ = server.Close()
		c.busy.Lock()
		defer c.busy.Unlock()
	}, nil
}
