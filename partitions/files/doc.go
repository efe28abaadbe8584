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
//
// # Tables
//
// Headings match in any order and letter case. Columns are split by spaces or tabs, by
// drawn borders, or by a spreadsheet's commas or semicolons. A path with a space goes in
// double quotes, and so does a list in a file that is split by commas. Of the comments,
// only "# cluster_id:" has a meaning.
//
// Text above the headings is ignored, unless it is a row. Below them, a line that is not
// a row, a border, a comment or known noise is a fault. An unknown column gets a note,
// unless it may be the plan itself, as New Replicas may. Then it is a fault.
//
// # Plans as JSON
//
// An empty list of replicas is a fault, and not a cancel. So are a number in quotes, a key
// that is given twice, and two plans that no heading tells apart. So is a saved current
// assignment with no proposal, since the file may have been cut short. To use it as a
// plan, delete its heading.
//
// # Describe output
//
// Min ISR is known for the topics whose Configs show it. A topic that is marked for
// deletion is left out, with a note. Of vendors' fields, only Observers, Offline and
// confluent.placement.constraints are read. A line that lacks a field is a fault, and so
// is a topic with fewer partitions than it declares. A line that says that the tool
// failed, or a "..." for lines left out, makes the snapshot a partial view.
//
// Old releases do not print reassignments. So a list that is longer than its topic's
// factor may be in mid-move, and gets a note. If nothing shows the output to be from a
// newer release, plans bring that list down to the factor, and a replacement refuses it.
// ReplicationFactor is only the length of the first partition's list, so the topic's
// commonest length counts too. Where the two differ, a partition with a replica out of
// sync gets the lower, and any other the higher.
//
// # Numbers in rates
//
// An empty cell, NaN, null and N/A are unknown. Units, thousands separators and rates over
// 1e12 are faults. So is 1,234, or 1.234 between semicolons, unless another number in the
// file shows that mark to be decimal.
//
// # Limits
//
// A file may have [MaxSize] bytes, and one of rules 4 MiB. JSON may nest 64 levels deep.
// A list may have 1,000 brokers. A snapshot's lists other than brokers and partitions may
// have a million entries. Below these limits, time and memory grow in step with the file.
// A snapshot's unknown keys are ignored, and a version above 1 is refused.
package files
