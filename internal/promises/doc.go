// Package promises has no code. Its tests hold the module to what it has told its
// users: that no released name, signature, constant or JSON key changes, and that
// the Go in the docs compiles, their links lead somewhere and they stay short.
//
// After adding to the API, record the additions:
//
//	go test ./internal/promises -record
//
// Recording never removes a line from testdata/api.txt.
package promises
