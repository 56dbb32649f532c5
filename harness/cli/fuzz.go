package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/racer/racer/reports"
)

const (
	defaultDuration = 30 * time.Second
	indexVariable   = "JOB_COMPLETION_INDEX"
)

func (a *app) fuzzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz [NAME-PREFIX | FILE]...",
		Short: "Search deeper, with several moves and generated worlds",
		Long: `Try every one-move schedule, every two-move one, then random deeper ones, with
generated worlds in between. It goes on after a finding, and keeps the smallest
story of each cause. With neither --duration nor --runs it takes ` + defaultDuration.String() + `.
Ctrl-C ends it early, with a whole report.`,
		ValidArgsFunction: a.completeTargets,
	}
	c := a.newCampaign(cmd, true)
	shard := cmd.Flags().String("shard", "", "run part `I/N` of a campaign, counting from 0; with N alone, I is $"+indexVariable)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := c.check(); err != nil {
			return err
		}
		if cmd.Flags().Changed("shard") {
			if c.shard, err = parseShard(*shard); err != nil {
				return fmt.Errorf("--shard %q: %w", *shard, err)
			}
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

func shardText(shard *reports.Shard) string { return fmt.Sprintf("%d/%d", shard.Index, shard.Count) }

func parseShard(text string) (*reports.Shard, error) {
	indexText, countText, both := strings.Cut(text, "/")
	if !both {
		indexText, countText = "", text
	}
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 {
		return nil, fmt.Errorf("want I/N, such as 0/4, or N alone with %s set", indexVariable)
	}
	if indexText == "" {
		if indexText = os.Getenv(indexVariable); indexText == "" {
			return nil, fmt.Errorf("it has no index, and %s is not set; want I/N, such as 0/%d", indexVariable, count)
		}
	}
	index, err := strconv.Atoi(indexText)
	if err != nil || index < 0 || index >= count {
		return nil, fmt.Errorf("the index %q is not one of 0 to %d", indexText, count-1)
	}
	return &reports.Shard{Index: index, Count: count}, nil
}
