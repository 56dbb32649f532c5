package sim

import (
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// Action is one thing that can happen next. To offer it changes nothing.
type Action struct {
	// Actor and Subject say who acts. Subject is empty but for an instance or a peer.
	Actor   terms.Actor
	Subject string
	Kind    Kind
	// Gap is set if a schedule can depart from the default order before it.
	Gap       *model.Gap
	Footprint model.Footprint

	do func()
	// hold, if set, defers it. request is set for a call, and event for a delivery.
	hold    func()
	request *gate.Request
	event   *gate.Event
}

// Kind says what an action is. Of the enabled actions, the default order takes the first of the lowest kind.
type Kind int

// The kinds of action.
const (
	// Return records a task that has returned.
	Return Kind = iota
	// EndDeferrals lets all go that is deferred, since the subjects go round in circles.
	EndDeferrals
	// Notify calls an event handler, and Deliver hands an event to a watch.
	Notify
	Deliver
	// FeedCache is an informer's call, NextCall one of the thread that went last, and Call any other.
	FeedCache
	NextCall
	Call
	// Progress is the turn of the collector, the workloads and the Cluster hook.
	Progress
	// Begin starts an attempt or a reconcile.
	Begin
	ResumeEvents
	// ShortWait gives the subjects a moment before something else goes ahead of them.
	ShortWait
	// Admit lets the next subject in.
	Admit
	ResumeCall
	ProgressForWaiter
	Poll
	LongWait

	// From here on, all subjects are quiet.

	ResumeProgress
	Requeue
	Land
	ProgressAtEnd
	// Settle is the moment after controllers have settled.
	Settle
	Expire

	// Move and TakeTurn are never enabled. A policy puts them in.

	Move
	TakeTurn
)

// actor is a part of a run that does things.
type actor interface {
	// offer adds its enabled actions to those of the actors before it.
	offer(enabled []Action) []Action
}
