package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [NAME-PREFIX | FILE | FOLDER]...",
		Short:             "List scenarios, and the findings that they expect",
		Long:              "List scenarios, and the findings that they expect. A scenario file is checked, and not run.",
		ValidArgsFunction: a.completeTargets,
	}
	format := "text"
	addChoice(cmd, &format, "format", "the form of the list", "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		targets, err := a.targets(args)
		if err != nil {
			return err
		}
		if format == "json" {
			return listAsJSON(a.stdout, targets)
		}
		return listAsText(a.stdout, targets)
	}
	return cmd
}

func listAsText(w io.Writer, targets []target) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tEXPECTS\tDESCRIPTION")
	for _, t := range targets {
		description := t.Description
		if t.Backend != "" {
			description += " (" + string(t.Backend) + " only)"
		}
		var kinds []string
		for _, kind := range t.Expect {
			kinds = append(kinds, string(kind))
		}
		expects := cmp.Or(strings.Join(kinds, ","), string(reports.Clean))
		if len(kinds) == 0 && len(t.ExpectDeeper) > 0 {
			expects = "clean until fuzzed"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", oneLine(t.Name), expects, oneLine(description))
	}
	return table.Flush()
}

type listEntry struct {
	Name           string          `json:"name"`
	Description    string          `json:"description,omitempty"`
	Backend        harness.Backend `json:"backend,omitempty"`
	Expected       []reports.Kind  `json:"expected,omitempty"`
	ExpectedDeeper []reports.Kind  `json:"expectedDeeper,omitempty"`
}

func listAsJSON(w io.Writer, targets []target) error {
	list := struct {
		Version   int         `json:"version"`
		Scenarios []listEntry `json:"scenarios"`
	}{Version: reports.Version}
	for _, t := range targets {
		list.Scenarios = append(list.Scenarios, listEntry{t.Name, t.Description, t.Backend, t.Expect, t.ExpectDeeper})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}
