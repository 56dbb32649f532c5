package sim

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/model"
)

// Plan says what a run is to be.
type Plan struct {
	// Schedule is empty for an undisturbed run. In a control it holds only orders that are serial too.
	Schedule model.Schedule
	// Serial is set for a control.
	Serial *Serial
	// Guard may be nil.
	Guard *Guard
	// OtherNames has the server generate other names than usual, which shows what the subject derives from them.
	OtherNames bool
	// AwaitsTimers gives another process a long time at the end, since its timers cannot be seen.
	AwaitsTimers bool
	Mode

	// patient has the run be thorough up to the step that is raced.
	patient bool
	// toCheckpoint ends the run there.
	toCheckpoint bool
}

// Mode is what a run and its controls must share to be compared.
type Mode struct {
	// Settled has the cluster finish its work at the end, as it does for a subject that waits.
	Settled bool
	// Thorough waits as long as is allowed before it calls a controller quiet or a wait hopeless.
	Thorough bool
	// Resumed starts from the world's checkpoint, before the user's last step.
	Resumed bool
	// Podless spares a Deployment its ReplicaSets and pods.
	Podless bool
}

// InFull returns the mode without its shortcuts. Only a run in such a mode is believed.
func (m Mode) InFull() Mode {
	m.Resumed, m.Podless = false, false
	return m
}

// Serial is an order in which the subjects and the rival take turns.
type Serial struct {
	Moves []model.Move
	Turns []Turn
	// Eager lets the collector finish before each turn, not only after the subject's.
	Eager bool
}

// Turn is the rival's move with that number, from 1, or else the turn of the subjects with these names.
type Turn struct {
	Move     int
	Subjects []string
	// Half makes only the delete of a recreate.
	Half bool
}

// Run is the record of one run, and how far it followed its schedule.
type Run struct {
	*model.History
	Mode
	// Openings are the gaps from the schedule's last departure on: where it can be extended.
	Openings []model.Opening
	// Unplayed says why the schedule did not happen in full. It is nil if it did.
	Unplayed error
	// Vanished is set if that is because a gap never came.
	Vanished bool
	// Frozen is set if it is because the subject waits for a lock that is not let go.
	Frozen bool
	// Departed is the number of steps before its first departure.
	Departed int
	// ResumedAt is the number of steps that it took over from a checkpoint.
	ResumedAt int
	// Unsupported lists what the backend met and cannot do.
	Unsupported []string
	// Late is a call that a subject sent after it had returned, or nil.
	Late *model.Call
	// Outlived is set if a command succeeded and left children running, which were killed.
	Outlived bool
	// Impatient is set if a thorough run might have gone on.
	Impatient bool
	// ByTimer is set if the subject changed something in the time that [Plan.AwaitsTimers] gave it.
	ByTimer bool
	// Forgot is set if a restart of a reconciler stood in for the time that it asked to wait.
	Forgot bool
	// CommandTime is how long the commands that exit by themselves ran, and CommandCPU how much of that they computed.
	CommandTime, CommandCPU time.Duration

	// Guarded is set once the plan's guard has been added to a call.
	Guarded bool
	// Concurrent, Pause and Locks are what [Habits.Learn] takes.
	Concurrent, Locks bool
	Pause             time.Duration

	// webhookWaited is set if a webhook did not return while another call of the subject was held.
	webhookWaited bool
	masked        atomic.Pointer[model.Masked]
}

// Through is that of the history, but keeps its work for the next caller with the same mask.
func (r *Run) Through(mask model.Mask) *model.Masked {
	if known := r.masked.Load(); known != nil && known.Mask.Is(mask) {
		return known
	}
	masked := r.History.Through(mask)
	r.masked.Store(masked)
	return masked
}

// Describe notes in a history what is to happen in it.
func (p Plan) Describe(h *model.History) {
	if p.Serial == nil {
		h.Schedule = p.Schedule
	}
	for _, move := range p.moves() {
		h.Moves = append(h.Moves, model.Played{Move: move})
	}
}

// moves returns the rival's.
func (p Plan) moves() []model.Move {
	if p.Serial != nil {
		return p.Serial.Moves
	}
	return p.Schedule.RivalMoves()
}

// Key is the same for two plans with no guard only if they are the same.
func (p Plan) Key() string {
	key := fmt.Sprint(p.Mode, p.Schedule.Key())
	if p.Serial != nil {
		key += fmt.Sprintf("%#v %t", p.Serial.Turns, p.Serial.Eager)
		for _, move := range p.Serial.Moves {
			key += move.Key()
		}
	}
	return key
}
