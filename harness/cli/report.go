package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/racer/racer/reports"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report PATH...",
		Short: "Render and merge saved results",
		Long: `Read JSON reports, traces and folders of them, merge the shards of a campaign,
and print one report in any format. The exit status is that of the merged report.`,
	}
	var out output
	out.addTo(cmd, "save the merged JSON report in `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("name a report, a trace or a folder of them"))
		}
		if err := out.prepare(cmd.Flags()); err != nil {
			return err
		}
		report, err := reports.Load(args...)
		if err != nil {
			return err
		}
		trouble := out.applyBaseline(a, report)
		trouble = append(trouble, out.saveReport(a, report, nil)...)
		a.conclude(&out, report, len(report.Scenarios) == 1, trouble)
		return nil
	}
	return cmd
}
