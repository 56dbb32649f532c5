package recent_test

import (
	"testing"

	"github.com/racer/racer/internal/recent"
)

func TestWhatIsUsedStaysAndTheRestGoes(t *testing.T) {
	c := recent.Cache[int, string]{Bytes: 100}
	c.Add(0, "used", 10)
	c.Add(1, "unused", 10)
	for key := 2; key < 30; key++ {
		if c.Add(key, "other", 10); c.Get(0) != "used" {
			t.Fatalf("lost after %d more", key)
		}
	}
	if got := c.Get(1); got != "" {
		t.Errorf("got %q after three times the bound", got)
	}
}
