// Package stream lets a store of this module hand over its records a few at a time, instead of all at once.
//
// An optional method of a store would not do: a type that embeds the store would inherit it, and its own Load would
// then be passed over.
package stream

// AtOnce is how many records cross to the library together.
const AtOnce = 1024

// A Scan passes all records to each, some at a time. They are valid only until each returns.
type Scan[Record any] func(each func([]Record) error) error

// ScanOf gives the [Scan] of a store that has one, and otherwise nil. Package boltstore sets it.
var ScanOf = func(storage any) any { return nil }
