package reports

// Finding is one cause of damage, with the smallest story that shows it. It holds no Secret values.
type Finding struct {
	Kind Kind `json:"kind"`
	// ID names the cause within its scenario. It holds no line number, so it
	// survives edits to the subject.
	ID string `json:"id"`
	// LegacyID is the coarser ID that baselines of version 1 list. Several findings may share one.
	LegacyID string `json:"legacyId,omitempty"`
	// OtherIDs name the same cause on other kinds of object or, for a command, on other objects.
	// A baseline covers the finding only if it lists them all.
	OtherIDs []string `json:"otherIds,omitempty"`
	// Takes and Loses rank the finding.
	Takes Takes `json:"takes,omitempty"`
	Loses Loses `json:"loses,omitempty"`
	// OnOwnObjects is set if it takes a rival, which touches only what the subject made.
	OnOwnObjects bool `json:"onOwnObjects,omitempty"`
	// Title is a short phrase, such as "deleted a recreated object".
	Title  string `json:"title"`
	Object Ref    `json:"object,omitzero"`
	// Explanation says what was lost and why that is the subject's doing.
	Explanation string `json:"explanation"`
	// NoRace is set when the damage needs no timing: a serial order shows it too.
	NoRace bool   `json:"noRace,omitempty"`
	Steps  []Step `json:"steps"`
	// Deciding and Damaging are the numbers of the read that the subject acted
	// on and of the call that did the harm, or 0 where there is none.
	Deciding int `json:"deciding,omitempty"`
	Damaging int `json:"damaging,omitempty"`
	// Control is the serial run that the story is compared with, usually rival first.
	Control *Control `json:"control,omitempty"`
	// Attempts are the runs of the subject within the story.
	Attempts []Attempt `json:"attempts,omitempty"`
	Fix      Fix       `json:"fix"`
	// Schedules counts the schedules that showed this cause.
	Schedules int `json:"schedules"`
	// Allowed is the scenario's reason for accepting this finding.
	Allowed string `json:"allowed,omitempty"`
	// Baselined is set when a baseline file lists this finding.
	Baselined bool `json:"baselined,omitempty"`
	// Confirmation is set when the finding was replayed on a real API server.
	Confirmation *Confirmation `json:"confirmation,omitempty"`
	// Replay is the command that shows the finding again, one word an element.
	Replay []string `json:"replay,omitempty"`
	// Case is what a replay needs. Only trace files store it.
	Case *Case `json:"-"`
}

// Source returns where the subject made the damaging call, or nil.
func (f *Finding) Source() *Source {
	for _, step := range f.Steps {
		if step.Number == f.Damaging {
			return step.Source
		}
	}
	return nil
}

// Control is a run in which subject and rival take turns.
type Control struct {
	// Name is the order of the turns, such as "rival first".
	Name  string `json:"name"`
	Steps []Step `json:"steps"`
}

// Attempt is one run of the subject, or one pass of a reconciler.
type Attempt struct {
	Error string `json:"error,omitempty"`
	// Output is what a command printed, or what the subject recorded.
	Output []string `json:"output,omitempty"`
}

// Fix is the advice for a finding.
type Fix struct {
	Advice string `json:"advice"`
	// Guard is the weakest guard with which the schedule passed, if any did.
	Guard Guard `json:"guard,omitempty"`
	// Go is code that adds the guard.
	Go string `json:"go,omitempty"`
}

// Confirmation is the outcome of replaying a finding on envtest.
type Confirmation struct {
	Confirmed bool `json:"confirmed"`
	// Reason says what happened instead.
	Reason string `json:"reason,omitempty"`
}
