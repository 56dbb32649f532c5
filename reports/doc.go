// Package reports holds what racer found, and writes it for people and for
// programs. A [Result] is the outcome of one scenario, a [Report] gathers
// results, and a [Trace] is the stored, replayable record of one [Finding].
package reports
