// Package checktest puts a hand-written run and its controls before the verdict.
package checktest

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slices"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/model/modeltest"
)

// Case is a run and its controls. A control that is nil is left out; with none, the run is an undisturbed one.
type Case struct {
	Given []*kube.Object
	Run   modeltest.Script
	// First and Last are rival first and rival last. Both gives the subject a turn on either side of the rival.
	First, Last, Both modeltest.Script
	StartedOver       modeltest.Script
	// Undisturbed is the only control of a run with no rival.
	Undisturbed modeltest.Script
	// Other is a control in which the subject chooses otherwise.
	Other modeltest.Script
	// Handled are the kinds for which the run has event handlers.
	Handled  []schema.GroupKind
	Scenario model.Scenario
	Mask     model.Mask
}

// Judge returns the run and the verdict on it.
func (c *Case) Judge() (*model.Masked, check.Verdict) {
	c.Mask.Ignore = c.Scenario.Ignore
	serial := slices.Concat(c.control("rival first", c.First, true), c.control("rival last", c.Last, false), c.control("subject, rival, subject", c.Both, true))
	if len(serial) == 0 {
		serial = c.control("undisturbed", c.Undisturbed, true)
	}
	var controls *check.Controls
	if len(serial) > 0 {
		controls = &check.Controls{
			Serial: slices.Values(serial), StartedOver: slices.Values(c.control("started over", c.StartedOver, true)), Undisturbed: c.play(c.Undisturbed),
			Others: slices.Values(c.control("undisturbed", c.Other, true)),
		}
	}
	run := c.play(c.Run)
	run.Handled = c.Handled
	for _, check := range c.Scenario.Checks {
		if run.Ending < model.Panicked {
			run.Checked = append(run.Checked, check.Holds(run.History))
		}
	}
	return run, check.Judge(run, controls, &c.Scenario)
}

func (c *Case) play(script modeltest.Script) *model.Masked {
	return script.Play(c.Given...).Through(c.Mask)
}

func (c *Case) control(name string, script modeltest.Script, seesAll bool) []*check.Control {
	if script == nil {
		return nil
	}
	return []*check.Control{{Masked: c.play(script), Name: name, SeesAll: seesAll}}
}
