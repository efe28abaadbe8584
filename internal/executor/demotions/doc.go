// Package demotions keeps the record of demoted brokers true while runs change the
// same partitions. Package election plans the demotions themselves. An order, here,
// is a partition's list with its demoted brokers last, and the list to put back.
package demotions
