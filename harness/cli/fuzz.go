package cli

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"
)

const defaultDuration = 30 * time.Second

func (a *app) fuzzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz [NAME-PREFIX | FILE | FOLDER]...",
		Short: "Search deeper, with several moves and generated worlds",
		Long: `Try the one-move schedules, the two-move ones, then random deeper ones, with
generated worlds in between. It goes on after a finding, and keeps the smallest
story of each cause. With neither --duration nor --runs it takes ` + defaultDuration.String() + `.
Ctrl-C ends it early, with a whole report.`,
		ValidArgsFunction: a.completeTargets,
	}
	c := a.newCampaign(cmd, true)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.check(); err != nil {
			return err
		}
		targets, err := a.targets(args)
		if err != nil {
			return err
		}
		c.fillInBudget()
		c.announce(len(targets))
		c.run(cmd.Context(), targets, len(args) > 0)
		return nil
	}
	return cmd
}

func (c *campaign) fillInBudget() {
	if c.budget.duration == 0 && c.budget.runs == 0 {
		c.budget.duration = defaultDuration
	}
	switch {
	case c.cmd.Flags().Changed("seed"):
	case c.shard != nil:
		// Shards divide the work of one seed, so each cannot draw its own.
		c.budget.seed = 1
	default:
		c.budget.seed = int64(rand.Int32())
	}
}

func (c *campaign) announce(scenarios int) {
	text := fmt.Sprintf("Fuzzing %s with seed %d", counted(scenarios, "scenario"), c.budget.seed)
	if c.shard != nil {
		text += ", shard " + shardText(c.shard)
	}
	c.say("%s", text)
}
