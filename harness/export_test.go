package harness

// WithEveryGap turns off the skipping of moves that cannot matter.
func WithEveryGap() Option { return func(s *settings) { s.EveryGap = true } }

// AnnounceIfLong is what tells of a long search without -v.
var AnnounceIfLong = announceIfLong

// Most tests here read what their subjects did to variables, and all are quicker so.
func init() { defaultProcesses = Off }
