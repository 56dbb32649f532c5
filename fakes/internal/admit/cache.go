package admit

import (
	"encoding/json"

	"k8s.io/utils/lru"
)

// byContent keeps what was compiled from a configuration, for all servers.
type byContent[Source, Compiled any] struct {
	known   *lru.Cache
	compile func(Source) (Compiled, error)
}

func newByContent[Source, Compiled any](compile func(Source) (Compiled, error)) byContent[Source, Compiled] {
	return byContent[Source, Compiled]{lru.New(1024), compile}
}

func (c byContent[Source, Compiled]) get(source Source) (compiled Compiled, err error) {
	content, err := json.Marshal(source)
	if err != nil {
		return compiled, err
	}
	if known, ok := c.known.Get(string(content)); ok {
		return known.(Compiled), nil
	}
	if compiled, err = c.compile(source); err == nil {
		c.known.Add(string(content), compiled)
	}
	return compiled, err
}
