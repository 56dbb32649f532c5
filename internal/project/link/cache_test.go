package link

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func useOwnCache(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestUnpackingMendsItsFolderAndRemovesOldOnes(t *testing.T) {
	useOwnCache(t)
	unpack := func(text string) string {
		dir, err := sourceFiles{"a/b.go": []byte(text)}.unpack(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	old, recent, current := unpack("old"), unpack("recent"), unpack("current")
	long := time.Now().Add(-2 * entryLife)
	mustWrite(t, filepath.Join(current, "a/b.go"), "cur")
	if err := errors.Join(os.Chtimes(old, long, long), os.Chtimes(current, long, long)); err != nil {
		t.Fatal(err)
	}
	unpack("current")
	for dir, want := range map[string]string{old: "", recent: "recent", current: "current"} {
		if got, _ := os.ReadFile(filepath.Join(dir, "a/b.go")); string(got) != want {
			t.Errorf("%s holds %q, want %q", dir, got, want)
		}
	}
}

func TestWaitingForAnotherRacerCanBeInterrupted(t *testing.T) {
	useOwnCache(t)
	_, unlock, err := cacheEntry(t.Context(), "builds", "one")
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := cacheEntry(ctx, "builds", "one"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
