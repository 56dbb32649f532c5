// Package model holds what the stages of the engine share: the scenario, the
// schedule of a run, and its history in a form that can be compared with others.
// docs/contributing/architecture.md has a glossary.
package model
