package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FOLDER]",
		Short: "Race the operator in a repository, as it is shipped",
		Long: `Find the operator's main, its install manifests and its samples, in the current
folder unless one is named. Run that main with its webhooks and its RBAC, take
each sample through its life cycle, and race every step. Nothing is written into
the folder. A racer.yaml there settles what cannot be guessed.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	c, flags := a.newCampaign(cmd, false), addProjectFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.check(); err != nil {
			return err
		}
		if instances, _ := cmd.Flags().GetInt("instances"); instances != 1 {
			return errors.New("--instances: an operator's main runs once at a time")
		}
		t, err := a.projectTarget(cmd.Context(), cmp.Or(append(args, ".")...), flags)
		if err != nil {
			return err
		}
		c.run(cmd.Context(), []target{t}, true)
		return nil
	}
	return cmd
}
