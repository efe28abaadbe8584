// Package model is a planning request in the form that placers take: brokers and
// racks as small numbers, and for each partition its present replicas and the
// [Rule] that says where it may go. Selection, removal, rules, cordons, demotions and
// dead brokers are all settled before a model is built, and it does not change afterwards.
//
// The rack rule is written here, once, for planning and for validation. It is a pair of
// bounds for each rack. Over the brokers that a partition may use, let c be the least
// number for which the sum over racks of min(size, c) reaches the replication factor.
// Each rack then holds from min(size, c-1) to min(size, c) replicas.
package model
