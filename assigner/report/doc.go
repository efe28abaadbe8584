// Package report writes a plan up for someone who is to approve it.
//
// [WriteHTML] gives one page that stands alone: what will be copied and for how long,
// how near the least possible that is, the warnings, each measure by broker and rack
// before and after, and the largest moves. [WriteMarkdown] gives the short form, for a
// pull request. Both grow with the number of brokers, and not of partitions.
//
// The figures come from package assigner, whose Report is also the form for programs.
package report
