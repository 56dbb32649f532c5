package scenariofile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
)

// InFolder returns the scenario files under a folder, to any depth. It passes
// over the manifests, charts and results that lie beside them.
func InFolder(folder string) ([]string, error) {
	files, err := manifest.FilesIn(folder, func(below string) bool { return !isChart(below) })
	if err != nil {
		return nil, err
	}
	var scenarios []string
	for _, path := range files {
		data, err := manifest.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if meantAsScenario(path, data) {
			scenarios = append(scenarios, path)
		}
	}
	if len(scenarios) == 0 {
		return nil, fmt.Errorf(`%s: the folder holds no scenario file, which is one with a "version" and a "command"`, folder)
	}
	return scenarios, nil
}

func isChart(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

// meantAsScenario errs towards yes: a scenario with a mistake must be refused, not passed over.
func meantAsScenario(path string, data []byte) bool {
	documents, err := manifest.Documents(path, data)
	if err != nil {
		// Without its zero bytes, the ASCII in UTF-16 can be searched too.
		text := bytes.ReplaceAll(data, []byte{0}, nil)
		return bytes.Contains(text, []byte("version")) && bytes.Contains(text, []byte("command"))
	}
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		if fields["apiVersion"] != nil || IsProjectFile(path, fields) {
			continue
		}
		for key := range fields {
			_, alike := spelling.Nearest(key, []string{"command"})
			if key == "command" || fields["version"] != nil && (alike || key == "given" || key == "setup") {
				return true
			}
		}
	}
	return false
}
