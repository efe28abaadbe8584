// Package journal turns a cluster's state into documents and back. It knows their
// keys, their format, their checksums, and how earlier releases wrote them.
//
//	state      the unfinished run, the settings to put back, and the last runs
//	plan-NAME  a run's schedule, written once and named by its checksum
//	orders     what other processes ask of the run
//	demotions  the demoted brokers, and the orders to put back
//	started    the plans that Start saw to their end
//	log        the changes that belong to no run
//
// A key is the kind, a dot and the cluster's id. A document is JSON:
//
//	{"version":1,"data":{…},"checksum":"…"}
//
// The checksum is that of data. A document without one, as the first release wrote
// it or as someone has repaired it, is read only if each of its keys is known.
package journal
