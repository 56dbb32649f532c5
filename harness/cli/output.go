package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/racer/racer/reports"
)

type format struct {
	name  string
	write writer
}

type writer func(*reports.Report, io.Writer, reports.TextOptions) error

var formats = []format{
	{"text", (*reports.Report).WriteText},
	{"json", func(r *reports.Report, w io.Writer, _ reports.TextOptions) error { return r.WriteJSON(w) }},
	{"junit", func(r *reports.Report, w io.Writer, _ reports.TextOptions) error { return r.WriteJUnit(w) }},
	{"sarif", func(r *reports.Report, w io.Writer, _ reports.TextOptions) error { return r.WriteSARIF(w) }},
	{"html", func(r *reports.Report, w io.Writer, _ reports.TextOptions) error { return r.WriteHTML(w) }},
}

// output says how a report is judged, printed and saved.
type output struct {
	format, folder                string
	baselinePath, newBaselinePath string
	baseline                      *reports.Baseline
	// write, if set, takes the place of the format's own writer.
	write writer
}

func (o *output) addTo(cmd *cobra.Command, folderUsage string) {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	o.format = names[0]
	addChoice(cmd, &o.format, "format", "the form of the report on stdout", names...)
	flags := cmd.Flags()
	flags.StringVar(&o.folder, "out", "", folderUsage)
	flags.StringVar(&o.baselinePath, "baseline", "", "accept the findings that `FILE` lists")
	flags.StringVar(&o.newBaselinePath, "write-baseline", "", "accept the unexpected findings, and add them to `FILE`; an entry goes only if the search disproves it")
	_ = cmd.MarkFlagDirname("out")
}

// prepare finds the mistakes that would otherwise show only after a long search.
func (o *output) prepare(flags *pflag.FlagSet) (err error) {
	for _, name := range []string{"out", "baseline", "write-baseline"} {
		if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("the path of --%s is empty", name)
		}
	}
	if info, err := os.Stat(o.newBaselinePath); err == nil && info.Size() > 0 {
		if _, err := reports.LoadBaseline(o.newBaselinePath); err != nil {
			return fmt.Errorf("--write-baseline replaces only a baseline: %w", err)
		}
	}
	if o.baselinePath != "" {
		o.baseline, err = reports.LoadBaseline(o.baselinePath)
	}
	return err
}

// applyBaseline marks the known findings, after writing a new baseline if one was asked for.
func (o *output) applyBaseline(a *app, report *reports.Report) (trouble []error) {
	baseline := o.baseline
	switch {
	case o.newBaselinePath == "":
	case slices.ContainsFunc(report.Scenarios, func(r *reports.Result) bool { return !judged(r) && r.Verdict != reports.NotRun }):
		a.say("%s was not written: a scenario has no verdict, so findings could be missing from it.", o.newBaselinePath)
	default:
		fresh, dropped, err := reports.UpdateBaseline(o.newBaselinePath, report, o.baseline)
		if err != nil {
			trouble = append(trouble, err)
			break
		}
		baseline = fresh
		a.say("Wrote the baseline %s.", o.newBaselinePath)
		for _, entry := range dropped {
			a.say("Dropped %s, which no longer occurs.", entry)
		}
	}
	for _, result := range report.Scenarios {
		baseline.Apply(result)
	}
	return trouble
}

// conclude prints the report, then the trouble with saving it, and sets the exit status.
func (a *app) conclude(o *output, report *reports.Report, named bool, trouble []error) {
	write := o.write
	if write == nil {
		write = formats[slices.IndexFunc(formats, func(f format) bool { return f.name == o.format })].write
	}
	if err := write(report, a.stdout, reports.TextOptions{Color: wantsColor(a.stdout), Brief: !named}); err != nil {
		_ = report.WriteText(a.stderr, reports.TextOptions{Brief: !named})
		trouble = append(trouble, fmt.Errorf("printing the report: %w", err))
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		// The runner reads both streams, and stdout may be JSON or XML.
		_ = report.WriteAnnotations(a.stderr)
	}
	a.status = statusOf(report, named)
	if len(trouble) == 0 {
		return
	}
	// A full disk fails every file alike.
	const shown = 3
	if more := len(trouble) - shown; more > 0 {
		trouble = append(trouble[:shown], fmt.Errorf("and %d more", more))
	}
	a.complain(errors.Join(trouble...))
	if a.status != unexpected {
		a.status = badInput
	}
}
