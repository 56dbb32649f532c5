// Package examples holds scenario files for kubectl, helm and a shell script,
// and set-ups for CI. It has no code but their tests.
package examples
