// Package kafka turns the executor's reads and changes into Kafka's requests, and
// hides what differs between releases. It decides nothing. The contracts of its
// methods are those of the interfaces in package reassign.
package kafka
