// Package folderlock makes the processes and goroutines that update files in one folder take turns.
package folderlock
