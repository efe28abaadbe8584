// Package files reads and writes snapshots, plans and topic lists, and reads rates,
// sizes and rules.
//
// The readers tell the form from the content. [ReadSnapshot] takes our own JSON
// and the output of kafka-topics --describe or kcat -L. [ReadPlan] takes Kafka's
// reassignment JSON, the saved output of tools that print it, and a table.
// [ReadTopics] takes Kafka's topics JSON and a plain list. [ReadRates] takes CSV,
// [ReadLogDirs] the output of kafka-log-dirs, and [ReadRules] YAML.
//
// They give the same result whatever happened to a file on its way: a byte-order
// mark, UTF-16, CRLF, tabs turned to spaces, a shell prompt, or log lines among
// its own. They never guess and never drop a row: a file that is ambiguous or
// cut short is an [*Error] that lists every fault by line. What a person should
// know about a file that could be read comes back as notes, one sentence each.
//
// No name, note or message from this package holds a control character.
package files
