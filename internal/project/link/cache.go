package link

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/racer/racer/internal/folderlock"
)

// entryLife is how long a folder in the cache stays after its last use.
const entryLife = 7 * 24 * time.Hour

// cacheEntry makes and locks a folder in the user's cache, and removes those beside it that are no longer used.
func cacheEntry(ctx context.Context, kind, name string) (dir string, unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, fmt.Errorf("racer builds in the user's cache folder: %w", err)
	}
	parent := filepath.Join(cache, "racer", kind)
	dir = filepath.Join(parent, name)
	if err = os.MkdirAll(parent, 0o755); err == nil {
		release := folderlock.Lock(parent)
		err = touchFolder(dir)
		prune(parent, 0, entryLife)
		release()
	}
	if err != nil {
		return "", nil, fmt.Errorf("racer builds in the user's cache folder: %w", err)
	}
	unlock, err = lock(ctx, dir)
	return dir, unlock, err
}

// lock can be interrupted, since another racer may hold the folder for minutes.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	locked := make(chan func(), 1)
	go func() { locked <- folderlock.Lock(dir) }()
	select {
	case unlock := <-locked:
		return unlock, nil
	case <-ctx.Done():
		go func() { (<-locked)() }()
		return nil, context.Cause(ctx)
	}
}

func touchFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	now := time.Now()
	return os.Chtimes(dir, now, now)
}

// prune removes the folders that have not been touched for that long, but for the newest few. What it cannot remove, a later run may.
func prune(parent string, keep int, life time.Duration) {
	entries, _ := os.ReadDir(parent)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, folder := range folders {
		if i >= keep && time.Since(folder.ModTime()) > life {
			_ = os.RemoveAll(filepath.Join(parent, folder.Name()))
		}
	}
}

// writeFile leaves a file alone that is right already, since another racer may be reading it.
func writeFile(path string, content []byte) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

func digest(parts ...[]byte) string {
	sum := sha256.New()
	for _, part := range parts {
		sum.Write(fmt.Appendf(nil, "%d:", len(part)))
		sum.Write(part)
	}
	return short(sum)
}

func short(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)[:12]) }
