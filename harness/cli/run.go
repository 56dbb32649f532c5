package cli

import "github.com/spf13/cobra"

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [NAME-PREFIX | FILE | FOLDER]...",
		Short: "Search the one-move schedules of some scenarios",
		Long: `Try the rival's moves in the gaps of the named scenarios, scenario files,
or folders of scenario files. With no argument, run the whole catalog and
show one expected finding in full.`,
		ValidArgsFunction: a.completeTargets,
	}
	c := a.newCampaign(cmd, false)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.check(); err != nil {
			return err
		}
		targets, err := a.targets(args)
		if err == nil {
			c.run(cmd.Context(), targets, len(args) > 0)
		}
		return err
	}
	return cmd
}
