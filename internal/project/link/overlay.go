package link

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// overlay is the file that the go command's -overlay flag names, and the files that it points to.
type overlay struct {
	dir     string
	Replace map[string]string
}

// newOverlay starts from the overlay in the user's GOFLAGS, if there is one.
func newOverlay(dir string, tool goTool) (*overlay, error) {
	o := &overlay{dir: dir, Replace: map[string]string{}}
	if path := tool.pathFlag("overlay"); path != "" {
		var theirs overlay
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &theirs)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the overlay that GOFLAGS names: %w", err)
		}
		for from, to := range theirs.Replace {
			o.Replace[absolute(tool.dir, from)] = to
			if to != "" {
				o.Replace[absolute(tool.dir, from)] = absolute(tool.dir, to)
			}
		}
	}
	return o, nil
}

func (o *overlay) read(path string) ([]byte, error) {
	return os.ReadFile(cmp.Or(o.Replace[path], path))
}

func (o *overlay) put(path string, content []byte) error {
	o.Replace[path] = filepath.Join(o.dir, digest([]byte(path))+"-"+filepath.Base(path))
	return writeFile(o.Replace[path], content)
}

func (o *overlay) path() string { return filepath.Join(o.dir, "overlay.json") }

func (o *overlay) save() error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return writeFile(o.path(), text)
}
